// Makes a failing history short enough to read. fast-check's own shrinking takes a minute for one of these.
import { DEFAULTS } from "../../src/emulator/state/settings";

const PLAIN_WORLD = { pageSize: 100, autoGrant: true, recover: false, second: undefined };
const PLAIN_STEP = { fault: undefined, kill: undefined, stranger: undefined, target: undefined, flag: undefined };
const PLAIN_SETTINGS = {
    ...{ accelerator: "v6e-8", zones: [0], slices: 1, externalIps: false, waitFor: "active", spelledOut: false },
    ...{ id: undefined, label: undefined, script: undefined, onTimeout: undefined, onEnded: undefined },
    ...{ policy: undefined, fallbacks: undefined },
};

const without = (items) => items.map((_, index) => items.toSpliced(index, 1));

/** Copies of `value`, each with one field as `plain` has it. */
const plainer = (value, plain) =>
    Object.entries(plain)
        .filter(([key, usual]) => JSON.stringify(value[key]) !== JSON.stringify(usual))
        .map(([key, usual]) => ({ ...value, [key]: usual }));

const simplerSteps = (step) => [
    ...plainer(step, PLAIN_STEP),
    ...without(step.during ?? []).map((during) => ({ ...step, during })),
];

const simplerForms = (history) => [
    ...without(history.steps).map((steps) => ({ ...history, steps })),
    ...history.steps.flatMap((step, index) =>
        simplerSteps(step).map((simpler) => ({ ...history, steps: history.steps.with(index, simpler) })),
    ),
    ...plainer(history.behaviour, DEFAULTS.behaviour).map((behaviour) => ({ ...history, behaviour })),
    ...plainer(history.first, PLAIN_SETTINGS).map((first) => ({ ...history, first })),
    ...(history.second ? plainer(history.second, PLAIN_SETTINGS) : []).map((second) => ({ ...history, second })),
    ...plainer(history, PLAIN_WORLD),
];

export async function shrink(history, stillFails) {
    let shortest = history;
    for (let index = 0; index < simplerForms(shortest).length;) {
        const form = simplerForms(shortest)[index];
        if (await stillFails(form)) shortest = form;
        else index++;
    }
    return shortest === history ? history : shrink(shortest, stillFails);
}
