#!/usr/bin/env node
import { setFlagsFromString } from "node:v8";
import { codeOf } from "../base/errors.js";
import { EXIT } from "./exit-codes.js";
import { runProgram } from "./program.js";

// On a large machine V8 lets garbage grow to four times the live heap, and a local model needs that memory.
setFlagsFromString("--heap-growing-percent=50");
// V8 takes what zod allocates during start-up for long-lived, and from then on puts each parse's garbage among the old
// objects. That keeps whole requests alive, and triples the pauses of `serve`.
setFlagsFromString("--no-allocation-site-pretenuring");

// A closed pipe, as after `| head`, is no reason to fail or to abandon a run.
for (const stream of [process.stdout, process.stderr]) {
  stream.on("error", (error) => {
    if (codeOf(error) !== "EPIPE") process.exitCode = EXIT.setup;
  });
}

process.exitCode = await runProgram(process.argv.slice(2));

// A chain's timer or open connection must not keep a finished command alive.
await Promise.all([process.stdout, process.stderr].map((stream) => new Promise((sent) => stream.write("", sent))));
setImmediate(() => process.exit());
