import { UNKNOWN } from "../../src/schema/props";
import { parentProviderFaults } from "../../src/schema/parentProvider";

test.each([
    { when: "a new TPU has no project", olds: {}, project: undefined, want: "refused" },
    { when: "a new TPU's project is empty", olds: {}, project: "", want: "refused" },
    { when: "the project is taken out", olds: { name: "a", project: "p" }, project: undefined, want: "refused" },
    { when: "an existing TPU never had a project", olds: { name: "a" }, project: undefined, want: "warned" },
    { when: "a new TPU has a project", olds: {}, project: "p", want: "taken" },
    { when: "the project is not known yet", olds: {}, project: UNKNOWN, want: "taken" },
])("under a parent's gcp provider, it is $want when $when", ({ olds, project, want }) => {
    const warn = jest.fn();

    const faults = parentProviderFaults(olds, { name: "a", project, __program: { underGcpProvider: true } }, warn);

    expect([faults.length, warn.mock.calls.length]).toEqual({ refused: [1, 0], warned: [0, 1], taken: [0, 0] }[want]);
});
