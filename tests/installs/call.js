// Runs in the folder where the package is installed.
import assert from "node:assert/strict";
import { readFileSync } from "node:fs";
import { run } from "regscope";

const { mir } = await run(readFileSync(process.argv[2], "utf8"));
assert.match(mir, /SD killed \$x8, \$x2, 0/);
