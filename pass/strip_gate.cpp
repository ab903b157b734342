// A short strip tests one word of the map for each area, and calls the runtime only if that fails.
#include "pass/strip_gate.h"

#include "pass/lowering.h"

using namespace llvm;

namespace partrace {
namespace {

class GateBuilder {
public:
  GateBuilder(const StripPlan &chosen, Strip current, IRBuilder<InstSimplifyFolder> &head, Strips &result,
              CheckFilter &checkFilter, SiteTable &table)
      : plan(chosen), areas(chosen.footprint.areas), strip(current), builder(head),
        function(*current.body->getParent()), strips(result), filter(checkFilter), sites(table) {}

  Strips::Gate build() {
    // A slow path inside the strip needs the description even if no check did.
    if (plan.footprint.hasSlowPaths)
      describe();
    BasicBlock *shortTest = plan.longestShortStrip ? createBlock("strip.test") : nullptr;
    BasicBlock *check = createBlock("strip.check");
    BranchInst *branch = builder.CreateCondBr(PoisonValue::get(builder.getInt1Ty()),
                                              shortTest ? shortTest : check, strip.body);
    if (shortTest) {
      builder.SetInsertPoint(shortTest);
      Value *isShort = builder.CreateICmpULE(strip.length, builder.getInt64(plan.longestShortStrip));
      if (isShort != builder.getTrue()) {
        BasicBlock *words = BasicBlock::Create(function.getContext(), "strip.words", &function, check);
        builder.CreateCondBr(isShort, words, check);
        builder.SetInsertPoint(words);
      }
      builder.CreateCondBr(mapAllowsWords(), strip.body, check);
    }
    builder.SetInsertPoint(check);
    if (!plan.footprint.hasSlowPaths)
      describe();
    builder.CreateBr(strip.body);
    return {branch, check};
  }

private:
  BasicBlock *createBlock(const char *name) {
    return BasicBlock::Create(function.getContext(), name, &function, strip.body);
  }

  Value *iterationsOf(const Motion &motion) const {
    return motion.level == 0 ? strip.length : plan.iterations[motion.level];
  }
  Value *stepsOf(const Motion &motion) {
    return builder.CreateSub(iterationsOf(motion), builder.getInt64(1));
  }

  // Of the first row's lowest byte.
  Value *addressOf(size_t index) {
    const Area &area = areas[index];
    Value *distance = builder.getInt64(area.start);
    auto move = [&](Value *times, Value *step) {
      distance = builder.CreateAdd(distance, builder.CreateMul(times, step));
    };
    if (area.alongRow && area.alongRow->level == 0)
      move(strip.done, builder.getInt64(area.step()));
    if (area.alongRow && area.step() < 0)
      move(stepsOf(*area.alongRow), builder.getInt64(area.step()));
    if (area.acrossRows && area.acrossRows->level == 0)
      move(strip.done, plan.areas[index].stride);
    return builder.CreatePtrAdd(plan.areas[index].base, distance);
  }

  Value *mapAllowsWords() {
    constexpr unsigned gsSegment = 256;
    constexpr uint64_t eachByte = 0x0101010101010101;
    static_assert(PARTRACE_MAY_WRITE >> 1 == PARTRACE_MAY_READ &&
                  PARTRACE_SHORT_ROW_LINES == sizeof eachByte);
    Value *allowed = builder.getInt64(UINT64_MAX);
    for (const bool isWrite : {true, false}) {
      for (size_t index = 0; index < areas.size(); ++index) {
        if (areas[index].isWrite != isWrite)
          continue;
        Value *low = builder.CreatePtrToInt(addressOf(index), builder.getInt32Ty());
        Value *line = builder.CreateZExt(builder.CreateLShr(low, PARTRACE_LINE_SHIFT), builder.getInt64Ty());
        Value *place = builder.CreateIntToPtr(line, builder.getPtrTy(gsSegment));
        allowed = builder.CreateAnd(
            allowed, builder.CreateAlignedLoad(builder.getInt64Ty(), place, Align(1), /*isVolatile=*/true));
      }
      if (isWrite)
        allowed = builder.CreateLShr(allowed, 1);
    }
    return builder.CreateIsNull(builder.CreateAnd(builder.CreateNot(allowed), eachByte * PARTRACE_MAY_READ));
  }

  void store(Value *value, uint64_t offset) {
    filter.exempt(*builder.CreateStore(
        value, builder.CreateConstGEP1_64(builder.getInt8Ty(), strips.descriptor, offset)));
  }

  void describe() {
    constexpr uint64_t firstArea = sizeof(const partrace_site *);
    Type *type = ArrayType::get(builder.getInt64Ty(),
                                (firstArea + areas.size() * sizeof(partrace_area)) / sizeof(uint64_t));
    if (!strips.descriptor)
      strips.descriptor = createTemporary(function, type);
    else if (type->getArrayNumElements() > strips.descriptor->getAllocatedType()->getArrayNumElements())
      strips.descriptor->setAllocatedType(type);
    store(addSites(), 0);
    for (size_t index = 0; index < areas.size(); ++index)
      describeArea(index, firstArea + index * sizeof(partrace_area));
  }

  void describeArea(size_t index, uint64_t offset) {
    const Area &area = areas[index];
    const StripPlan::AreaValues &values = plan.areas[index];
    Value *size = builder.getInt64(area.end - area.start);
    if (area.alongRow)
      size = builder.CreateAdd(
          builder.CreateMul(iterationsOf(*area.alongRow), builder.getInt64(std::abs(area.step()))),
          builder.getInt64(area.end - area.start - std::abs(area.step())));
    size = builder.CreateTrunc(builder.CreateSelect(values.isUsed, size, builder.getInt64(0)),
                               builder.getInt32Ty());
    store(addressOf(index), offset + offsetof(partrace_range, address));
    store(size, offset + offsetof(partrace_range, size));
    store(builder.getInt32(area.isWrite ? 1 : 0), offset + offsetof(partrace_range, is_write));
    store(area.acrossRows ? iterationsOf(*area.acrossRows) : builder.getInt64(1),
          offset + offsetof(partrace_area, rows));
    if (values.stride)
      store(values.stride, offset + offsetof(partrace_area, stride));
  }

  Constant *addSites() {
    // A transfer is blamed on the loop's first write, if it has one.
    const Area *written = find_if(areas, [](const Area &area) { return area.isWrite; });
    const Area &blamed = written == areas.end() ? areas.front() : *written;
    SmallVector<SiteTable::Request> run{
        {PARTRACE_SITE_GROUP, sourceLocation(*blamed.members.front().instruction), areas.size(), 0}};
    for (const Area &area : areas) {
      run.push_back({PARTRACE_SITE_AREA, sourceLocation(*area.members.front().instruction),
                     area.members.size(), std::abs(area.step())});
      for (const auto &[offset, access, instruction] : area.members)
        run.push_back({access.isWrite ? PARTRACE_SITE_WRITE : PARTRACE_SITE_READ,
                       sourceLocation(*instruction), access.size, offset - area.start, access.isInexact});
    }
    return sites.addRun(run);
  }

  const StripPlan &plan;
  ArrayRef<Area> areas;
  Strip strip;
  IRBuilder<InstSimplifyFolder> &builder;
  Function &function;
  Strips &strips;
  CheckFilter &filter;
  SiteTable &sites;
};

} // namespace

Strips::Gate addStripGate(const StripPlan &plan, Strip strip, IRBuilder<InstSimplifyFolder> &builder,
                          Strips &strips, CheckFilter &filter, SiteTable &sites) {
  return GateBuilder(plan, strip, builder, strips, filter, sites).build();
}

} // namespace partrace
