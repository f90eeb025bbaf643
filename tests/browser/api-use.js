// A user's code. tsc checks it against regscope.d.ts, and api.spec.js runs it in Node and in a browser.

/**
 * @param {typeof import("../../web/js/regscope.d.ts")} regscope
 * @param {string} mir
 */
export async function use({ run, trace, check }, mir) {
  const ran = await run(mir, { walk: "backward", excludeScavenged: false, reserve: ["x8"], cpu: undefined });

  const [traced] = (await trace(mir)).functions;
  if ("error" in traced) throw new Error(traced.error.message);
  const [request] = traced.requests;

  const broken = (await run(mir)).mir.replace(/.*\$x8 = LD .*\n/, "");
  const reports = [await check(mir), await check(mir, broken)].flatMap(({ functions }) => functions);

  const [fatal] = (await run(mir, { emergencySlots: 0 })).functions;
  /** @type {(error: Error & import("../../web/js/regscope.d.ts").Fault) => unknown[]} */
  const describe = (error) => [error instanceof Error, error.kind, error.message];

  return {
    spill: ran.mir.match(/SD killed \$x\d+, \$x2, 0/)?.[0],
    winner: request.winner === null ? null : traced.registers[request.winner].name,
    verdicts: reports.map((report) => ("error" in report ? report.error.kind : report.verdict)),
    fatal: "error" in fatal && fatal.error.kind,
    // @ts-expect-error The types refuse what the module refuses.
    rejection: await run(mir, { walk: "sideways" }).catch(describe),
  };
}

/** @param {(step: number) => void} report */
export function follow(report) {
  const element = document.createElement("reg-scope");
  element.step = "last";
  element.addEventListener("stepchange", ({ detail }) => report(detail.steps - element.step));
  return element;
}
