// The result of a command that reads the whole trace. It is asked for only when a view needs it.
import { runTool } from "./api.js";
import { button } from "./dom.js";
import { run } from "./run.js";

export class Analysis {
  /** @type {Promise<any> | undefined} */
  #result;
  #isOfRunningJob = false;

  /** @param {string} tool */
  constructor(tool) {
    this.tool = tool;
  }

  /** One that was made while the job ran is made again once it has ended. */
  get() {
    if (!this.#result || (this.#isOfRunningJob && !run.isLive)) {
      this.#result = runTool(this.tool, { isFresh: run.isLive || this.#isOfRunningJob });
      this.#isOfRunningJob = run.isLive;
    }
    return this.#result;
  }

  /** For a running job. @param {() => unknown} show */
  updateButton(show) {
    const again = () => {
      this.#result = undefined;
      show();
    };
    return run.isLive && button("Update", again, { title: "Read the trace again, up to the present" });
  }
}
