// The result of a command that reads the whole trace. It is asked for only when a view needs it.
import { runTool } from "./api.js";
import { button } from "./dom.js";
import { run } from "./run.js";

export class Analysis {
  /** @type {Promise<any> | undefined} */
  #result;
  #isOfRunningJob = false;
  #isOutdated = false;
  isReady = false;

  /** @param {string} tool */
  constructor(tool) {
    this.tool = tool;
  }

  /** One that was made while the job ran is made again once it has ended. */
  get() {
    if (this.#result && (run.isLive || !this.#isOfRunningJob)) return this.#result;
    // What the server has may be from before the job's end, which is when it builds a second index.
    const result = runTool(this.tool, { isFresh: this.#isOutdated || run.isLive || run.build > 1 });
    this.#result = result;
    this.#isOfRunningJob = run.isLive;
    this.isReady = false;
    result.then(
      () => (this.isReady ||= this.#result === result),
      () => {},
    );
    return result;
  }

  forget() {
    this.#isOutdated = true;
    this.#result = undefined;
  }

  /** For a running job. @param {() => unknown} show */
  updateButton(show) {
    const again = () => {
      this.forget();
      show();
    };
    return run.isLive && button("Update", again, { title: "Read the trace again, up to the present" });
  }
}
