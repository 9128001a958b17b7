import { readFileSync } from "node:fs";
import { join } from "node:path";
import { nextStep, SUBJECTS } from "../../src/cli/keep/next";
import { backOffMs } from "../../src/cli/keep/retries";

const QUIET = { request: { phase: "ready" }, commands: [], startable: 0, held: [] };
const phase = (name, more = {}) => ({ request: { phase: name, ...more } });
const needs = (need) => ({ commands: [{ need }] });

test.each([
    ["wait", {}],
    ["destroy", { destroy: "due", ...phase("lost") }],
    ["wait", { destroy: "due", isOutage: true, ...phase("unread") }],
    ["wait", { destroy: "blocked", ...phase("lost") }],
    ["wait", { isWorkOver: true, ...phase("lost") }],
    ["askForUp", { request: undefined }],
    ["wait", { ...phase("taken", { hasWork: true }), isUnhealthyTooLong: true }],
    ["release", phase("lost")],
    ["wait", { ...phase("refused", { hasWork: true }), held: ["request"] }],
    ["release", { ...phase("unhealthy"), isUnhealthyTooLong: true }],
    ["wait", phase("waitsForQuota")],
    ["submitForQuota", { ...phase("waitsForQuota"), isQuotaOpen: true }],
    ["advance", needs("assign")],
    ["finalize", needs("finalize")],
    ["makeWay", { mustMakeWay: true, startable: 1 }],
    ["start", { startable: 1, held: ["setUps", "dependents"] }],
    ["wait", { startable: 1, ...phase("unhealthy", { isInMaintenance: true }) }],
    ["storeCommands", { hasUnstoredStates: true, hasRenewableDependents: true }],
    ["giveUpSetUp", needs("exhausted")],
    ["renewDependents", { hasRenewableDependents: true }],
    ["wait", { hasRenewableDependents: true, ...needs("busy") }],
])("%s follows from %j", (step, facts) => {
    expect(nextStep({ ...QUIET, ...facts })).toBe(step);
});

test("the manual's table names each step", () => {
    const page = readFileSync(join(__dirname, "../../docs/architecture.md"), "utf8");
    expect(Object.keys(SUBJECTS).filter((step) => !page.includes(`\`${step}\``))).toEqual([]);
});

test("a delay doubles up to ten minutes, and jitter takes up to half off", () => {
    expect([backOffMs(1, 1), backOffMs(2, 1), backOffMs(9, 1), backOffMs(9, 0)]).toEqual([
        30_000, 60_000, 600_000, 300_000,
    ]);
});
