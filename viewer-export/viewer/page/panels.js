// The tabs below the chart.
import { isRebuilding } from "./api.js";
import { byId, element, fill, note } from "./dom.js";
import { state, update, watch } from "./state.js";
/** @import {Child} from "./dom.js" */
/** @import {Key} from "./state.js" */

export const TABS = {
  overview: "Overview",
  graph: "Graph",
  matrix: "Matrix",
  profile: "Profile",
  resources: "Resources",
  findings: "Findings",
  events: "Events",
};

/**
 * Fills a tab whenever it is open and one of the keys has changed. Returns a function that does so too.
 * @param {keyof typeof TABS} name
 * @param {Key[]} keys
 * @param {(meanwhile: (children: Child[]) => void) => Child[] | Promise<Child[]>} render
 */
export function definePanel(name, keys, render) {
  const panel = byId("panels").appendChild(element("section", { id: `panel-${name}`, role: "tabpanel", hidden: true }));
  let begun = 0;
  let shown = 0;
  async function refresh() {
    if (state.tab !== name) return;
    const number = ++begun;
    /** @param {Child[]} children */
    const show = (children) => {
      if (number < shown) return;
      shown = number;
      fill(panel, ...children);
    };
    if (!panel.firstChild) fill(panel, note("Working…"));
    try {
      show(await render(show));
    } catch (error) {
      if (!isRebuilding(error)) show([note(/** @type {Error} */ (error).message)]);
    }
  }
  watch(["build"], () => fill(panel));
  watch(["tab", "build", ...keys], refresh);
  return refresh;
}

function showTabs() {
  if (!Object.hasOwn(TABS, state.tab)) return update({ tab: "overview" });
  const findings = state.check?.findings ?? [];
  const severity = findings.some((finding) => finding.severity === "error") ? "error" : "warning";
  for (const [name, title] of Object.entries(TABS)) {
    const tab = byId(`tab-${name}`);
    tab.ariaSelected = String(name === state.tab);
    fill(
      tab,
      title,
      name === "findings" &&
        findings.length > 0 &&
        element("span", { class: `badge ${severity}` }, String(findings.length)),
    );
    byId(`panel-${name}`).hidden = name !== state.tab;
  }
}

export function startPanels() {
  for (const tab of Object.keys(TABS)) {
    byId("tabs").append(element("button", { id: `tab-${tab}`, role: "tab", onclick: () => update({ tab }) }));
  }
  watch(["tab", "check"], showTabs);
}
