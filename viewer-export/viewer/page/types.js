// What the server sends. Times are nanoseconds since the job's start.

/**
 * @typedef {object} Process
 * @property {number} rank
 * @property {number} order
 * @property {string} name
 * @property {string} host
 * @property {string} outcome
 * @property {number} events
 */

/**
 * @typedef {object} Thread
 * @property {number} rank
 * @property {number} number
 * @property {string} name
 * @property {number} events
 * @property {number} begin
 * @property {number} end
 * @property {number} mainLane -1 for none
 */

/**
 * @typedef {object} Lane
 * @property {"activity" | "nested" | "aside" | "hold" | "marks" | "links" | "counter"} kind
 * @property {number} rank
 * @property {number} thread -1 for a process's counter
 * @property {number} depth
 * @property {string} [title]
 * @property {string} [group]
 * @property {string} [unit]
 * @property {number} [least]
 * @property {number} [most]
 */

/**
 * @typedef {object} Label
 * @property {string} name
 * @property {"call" | "stall" | "function" | "construct" | "region" | "hold" | "mark" | "link"} kind
 * @property {string} [role]
 * @property {number} site
 * @property {number} category
 * @property {number} count
 * @property {number} time
 * @property {number} longest
 * @property {number} longestLane
 * @property {number} longestBegin
 */

/** @typedef {{name: string, title: string, description: string, time: number}} Category */
/** @typedef {{file: string, line: number, function?: string}} Place */

/**
 * @typedef {object} Description
 * @property {number} generation
 * @property {number} build
 * @property {number} end
 * @property {boolean} isLive
 * @property {string} path
 * @property {string} quotedPath
 * @property {string[]} command
 * @property {string | null} importedFrom
 * @property {number} started in milliseconds since 1970
 * @property {number} status -1 if it is not known
 * @property {number} failedRank -1 for none
 * @property {string[]} gaps
 * @property {Process[]} processes
 * @property {Thread[]} threads
 * @property {Lane[]} lanes
 * @property {Label[]} labels
 * @property {Category[]} categories
 * @property {[file: number, line: number, name: string, inlinedAt: number][]} sites
 * @property {string[]} files
 * @property {{text: string, site: number, rank: number, time: number, isUntimed: boolean}[]} notices
 * @property {string | null} standing a Standing, as JSON
 * @property {boolean} hasSpec
 */

/**
 * Where a thread is at the end of its log.
 * @typedef {object} Whereabouts
 * @property {string} thread
 * @property {boolean} hasCrashed
 * @property {boolean} isPolling
 * @property {number} events that the thread had logged
 * @property {string | null} call
 * @property {string} detail
 * @property {number} time
 * @property {number} event
 * @property {{rank: number, thread: number}[]} blockers a thread of -1 is any
 * @property {Place[]} frames
 */

/** @typedef {{threads: Whereabouts[], cycles: string[][]}} Standing */

/**
 * A state, a mark or a link.
 * @typedef {object} Item
 * @property {number} lane
 * @property {number} thread for a link, the one that it ends in
 * @property {number} label
 * @property {number} begin
 * @property {number} end
 * @property {boolean} isUnfinished
 * @property {number} [event]
 * @property {number} [source] the thread that a link leaves
 * @property {string} [object]
 * @property {number} [peer]
 * @property {number} [tag]
 * @property {number} [bytes]
 * @property {number} [joined]
 * @property {string} [text]
 * @property {number} [value]
 */

/** @typedef {{item: Item, stack: Item[], links: Item[]}} Selection */
/** @typedef {{thread: number, call?: Item, stack: Item[], holds: Item[], links: Item[]}} ThreadMoment */

/**
 * @typedef {object} ReplayStatus
 * @property {"moving" | "paused" | "debugged" | "ended" | "failed"} phase
 * @property {string} output
 * @property {{events: number, pid: number, attachId: number, time: number}[]} threads
 */

/**
 * @typedef {object} Status
 * @property {boolean} isReady
 * @property {number} progress
 * @property {string} work
 * @property {number} generation
 * @property {string | null} trouble
 * @property {ReplayStatus} [replay]
 */

/**
 * @typedef {object} Finding
 * @property {string} kind
 * @property {"error" | "warning"} severity
 * @property {string} message
 * @property {string[]} [notes]
 * @property {FindingLocation[]} locations
 */

/**
 * @typedef {object} FindingLocation
 * @property {string | null} file
 * @property {number | null} line
 * @property {string | null} event
 * @property {string} [label]
 * @property {boolean} [context] it only explains the others
 * @property {number} [rank]
 * @property {number} [thread]
 * @property {number} [time]
 */

/** @typedef {{findings: Finding[], skipped: {check: string, reason: string}[]}} Check */
/**
 * @typedef {object} Topology
 * @property {string | null} kind
 * @property {"ranks" | "threads"} over
 * @property {{rank: number, thread: number | null, label: string, x: number, y: number}[]} nodes x and y from 0 to 1
 * @property {[number, number][]} edges places among the nodes
 */

/** @typedef {Record<string, string | number>} Query */

export {};
