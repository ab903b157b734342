// Places the sequences of runtime/abi.h. Every path from a site back to itself passes a tick, since the entry
// and every cycle with a check have one; a tick and a site therefore name one executed access.
#include "pass/function.h"

#include "pass/checks.h"
#include "pass/emitter.h"
#include "pass/loop_analyses.h"
#include "pass/lowering.h"
#include "pass/mpi_buffers.h"
#include "pass/openmp.h"
#include "pass/plain_sections.h"
#include "pass/processor.h"
#include "pass/solo.h"

#include <llvm/Analysis/CFG.h>
#include <llvm/IR/DiagnosticInfo.h>
#include <llvm/Transforms/Utils/BasicBlockUtils.h>
#include <llvm/Transforms/Utils/Local.h>

using namespace llvm;

namespace partrace {
namespace {

struct Call {
  CallBase *instruction;
  const DILocation *location;
  bool beginsPlainSection;
};

// Each point is an instruction of the original code, before which a sequence goes.
struct TickPlan {
  Instruction *entry = nullptr;
  SmallVector<Instruction *> loopHeaders;
  SmallVector<Instruction *> returnsFromCalls;
  SmallVector<Instruction *> nonLocalArrivals; // landing pads and returns from setjmp
  SmallVector<Call> calls;
  SmallVector<Instruction *> leaves; // returns and kept tail calls
  SmallVector<Instruction *> exits;  // returns and rethrows
};

Instruction *startOf(BasicBlock &block) { return &*block.getFirstInsertionPt(); }

// Only the return from an invoke may resume, so no other edge may share its destination.
void separateInvokeReturns(Function &function) {
  SmallVector<InvokeInst *> invokes;
  for (BasicBlock &block : function)
    if (auto *invoke = dyn_cast<InvokeInst>(block.getTerminator()))
      invokes.push_back(invoke);
  for (InvokeInst *invoke : invokes)
    if (!invoke->getNormalDest()->getSinglePredecessor())
      SplitEdge(invoke->getParent(), invoke->getNormalDest());
}

void planCall(CallBase &call, TickPlan &plan) {
  auto *invoke = dyn_cast<InvokeInst>(&call);
  Instruction *next = invoke ? startOf(*invoke->getNormalDest()) : call.getNextNode();
  if (returnsTwice(call))
    plan.nonLocalArrivals.push_back(next);
  else if (!isa<UnreachableInst>(next))
    plan.returnsFromCalls.push_back(next);
}

// Every cycle, even an irreducible one, contains a back edge of the depth-first search. A block that resumes
// after a call ticks already.
void planLoops(Function &function, const TargetLibraryInfo &library, TickPlan &plan) {
  SmallVector<std::pair<const BasicBlock *, const BasicBlock *>> backEdges;
  FindFunctionBackedges(function, backEdges);
  SmallPtrSet<const BasicBlock *, 16> headers;
  for (const auto &edge : backEdges)
    headers.insert(edge.second);
  for (BasicBlock &block : function)
    if (headers.contains(&block) && !block.isLandingPad() &&
        none_of(block, [&](const Instruction &instruction) { return suspends(instruction, library); }))
      plan.loopHeaders.push_back(startOf(block));
}

// Nobody waits for a suspended thread, but its signal handlers wait for a poll. A counted innermost loop
// ends by itself, and an inner loop gets back to the outermost one, unless it waits on a plain variable.
SmallVector<Instruction *> planLightLoops(Function &function, TargetLibraryInfo &library) {
  LoopAnalyses analyses(function, library);
  SmallVector<Instruction *> headers;
  for (const Loop *loop : analyses.loops.getLoopsInPreorder()) {
    const bool isCounted = loop->isInnermost() && analyses.evolution.hasLoopInvariantBackedgeTakenCount(loop);
    if (function.hasOptNone() || (loop->isOutermost() && !isCounted))
      headers.push_back(startOf(*loop->getHeader()));
  }
  return headers;
}

TickPlan planTicks(Function &function, const TargetLibraryInfo &library, ModuleFacts &facts) {
  TickPlan plan;
  plan.entry = &*function.getEntryBlock().getFirstNonPHIOrDbgOrAlloca();
  planLoops(function, library, plan);
  for (BasicBlock &block : function) {
    if (block.isLandingPad())
      plan.nonLocalArrivals.push_back(startOf(block));
    Instruction *terminator = block.getTerminator();
    auto *exit = dyn_cast<ReturnInst>(terminator);
    CallInst *tailCall = exit ? facts.tailCalls.keptBefore(*exit) : nullptr;
    if (exit)
      plan.leaves.push_back(tailCall ? tailCall : terminator);
    if ((exit && !tailCall) || isa<ResumeInst>(terminator))
      plan.exits.push_back(terminator);
    for (Instruction &instruction : block) {
      if (!suspends(instruction, library))
        continue;
      auto &call = cast<CallBase>(instruction);
      plan.calls.push_back({&call, sourceLocation(call), beginsPlainSection(call, facts.coverage)});
      if (&call != tailCall)
        planCall(call, plan);
    }
  }
  return plan;
}

// The order of these loops is the order of the sequences that go before the same instruction.
void rewrite(Emitter &emitter, SiteTable &sites, const TickPlan &ticks, const CheckPlan &checks) {
  emitter.resume(ticks.entry);
  emitter.enter(ticks.entry);
  for (Instruction *point : ticks.returnsFromCalls)
    emitter.resume(point);
  for (Instruction *point : ticks.nonLocalArrivals) {
    emitter.resume(point);
    emitter.unwind(point);
  }
  for (Instruction *point : ticks.loopHeaders)
    emitter.loop(point);
  for (Instruction *point : ticks.leaves)
    emitter.leave(point);
  for (const Check &check : checks.checks)
    if (!check.update)
      emitter.check(check);
  for (const auto &[call, location, isPlain] : ticks.calls)
    emitter.suspend(call, mayLeaveModule(*call) ? addCallSite(sites, *call, location, isPlain) : nullptr);
  for (Instruction *point : ticks.exits)
    emitter.suspend(point);
  // Last, since these replace loaded values that other checks may have as their pointers.
  for (const Check &check : checks.checks)
    if (check.update)
      emitter.check(check);
}

void rewriteLight(Emitter &emitter, SiteTable &sites, const TickPlan &ticks, const CheckPlan &checks,
                  bool isTimed) {
  if (isTimed)
    emitter.enter(ticks.entry);
  for (Instruction *point : ticks.nonLocalArrivals)
    emitter.unwind(point);
  for (Instruction *point : ticks.loopHeaders) {
    emitter.resume(point);
    emitter.suspend(point);
  }
  if (isTimed)
    for (Instruction *point : ticks.leaves)
      emitter.leave(point);
  for (const Call &call : ticks.calls)
    if (mayLeaveModule(*call.instruction))
      emitter.nameCall(call.instruction, addCallSite(sites, *call.instruction, call.location));
  // Last, so that nothing comes between an access and its suspend.
  for (const Check &check : checks.checks) {
    const bool isCall =
        any_of(ticks.calls, [&](const Call &call) { return call.instruction == check.instruction; });
    emitter.resume(check.instruction);
    emitter.check(check);
    emitter.suspend(isCall ? check.instruction : check.instruction->getNextNode());
  }
}

void reportCounts(const Function &function, const CheckPlan &plan, const Strips &strips) {
  constexpr const char *passName = "partrace";
  if (!function.getContext().getDiagHandlerPtr()->isAnalysisRemarkEnabled(passName))
    return;
  auto skipped = [&](Sharing kind) { return Twine(plan.skipped[static_cast<unsigned>(kind)]); };
  const std::string text =
      (function.getName() + ": " + Twine(plan.checks.size()) + " checks, " + Twine(plan.merged) +
       " merged; skipped " + skipped(Sharing::Private) + " private, " + skipped(Sharing::Constant) +
       " constant, " + skipped(Sharing::Segment) + " segment-relative; " + Twine(strips.count) +
       " loops in strips")
          .str();
  OptimizationRemarkAnalysis remark(passName, "Checks", &function);
  remark << text;
  function.getContext().diagnose(remark);
}

} // namespace

void instrumentFunction(Function &function, TargetLibraryInfo &library, ModuleFacts &facts) {
  const bool isLight = facts.coverage.isLight(function);
  logProcessorInputs(function);
  lowerAccesses(function, facts.coverage);
  separateInvokeReturns(function);
  facts.tailCalls.separateReturns(function);
  markIterationHeaders(function);
  SiteTable sites(function, facts.strings);
  CheckFilter filter(facts.coverage);
  const Strips strips = isLight ? Strips() : cutIntoStrips(function, library, filter, sites);
  const CheckPlan checks = planChecks(function, library, filter, !isLight);
  TickPlan ticks = planTicks(function, library, facts);
  if (isLight)
    ticks.loopHeaders = planLightLoops(function, library);
  erase_if(ticks.loopHeaders,
           [&](const Instruction *point) { return strips.headersWithoutTicks.contains(point->getParent()); });

  Emitter emitter(function, sites, strips, isLight);
  if (isLight)
    rewriteLight(emitter, sites, ticks, checks, !facts.coverage.isIgnored(function));
  else
    rewrite(emitter, sites, ticks, checks);
  for (const Strips::Gate &gate : strips.gates)
    emitter.checkStrip(gate);
  // A call may create a thread. Copying a loop that has two versions already would cost too much compile
  // time.
  SmallPtrSet<const BasicBlock *, 16> barriers;
  for (const Strips::Gate &gate : strips.gates)
    barriers.insert(gate.check);
  for (const Call &call : ticks.calls) {
    call.instruction->removeFnAttr(Attribute::Memory);
    barriers.insert(call.instruction->getParent());
  }
  emitter.finish();
  if (!isLight)
    addSoloLoops(function, emitter, barriers);
  sites.finish();
  reportCounts(function, checks, strips);
  // A loop whose strips always pay is left behind.
  if (strips.count)
    removeUnreachableBlocks(function);
}

} // namespace partrace
