import { createEmulator, EmulatorOptions, Operation, RestResponse } from "../../src/emulator";

export const START_MS = Date.parse("2031-03-01T12:00:00Z");
export const PARENT = "projects/lab/locations/us-east5-b";
export const NODE = { acceleratorType: "v6e-8", runtimeVersion: "v2-alpha-tpuv6e" };

interface Parts {
    node?: object;
    spec?: object;
    [term: string]: unknown;
}

/** A create's body, with additions to its node, its node spec and the request itself. */
export const body = ({ node, spec, ...terms }: Parts = {}, parent = PARENT) => ({
    tpu: { nodeSpec: [{ parent, node: { ...NODE, ...node }, ...spec }] },
    ...terms,
});

export const slices = (nodeCount: number) => ({ multiNodeParams: { nodeCount } });

export const refusal = (status: number, message: string | RegExp) => ({
    status,
    body: {
        error: {
            message: typeof message === "string" ? expect.stringContaining(message) : expect.stringMatching(message),
        },
    },
});

/** An emulator on a stopped clock, and short ways to call it. */
export function setUp(options: EmulatorOptions = {}) {
    const emulator = createEmulator({ now: () => START_MS, ...options });
    const call = (method: string, path: string, query?: Record<string, string>, body?: unknown) =>
        emulator.request({ method, path: path.startsWith("/") ? path : `/v2alpha1/${PARENT}/${path}`, query, body });
    const get = async <T = Record<string, unknown>>(path: string, query?: Record<string, string>) =>
        (await call("GET", path, query)).body as T;
    const create = (id = "a", parts?: Parts, query?: Record<string, string>) =>
        call("POST", "queuedResources", { queuedResourceId: id, ...query }, body(parts));
    const createIn = (parent: string, id: string) =>
        call("POST", `/v2alpha1/${parent}/queuedResources`, { queuedResourceId: id }, body({}, parent));
    return {
        emulator,
        call,
        get,
        create,
        createIn,
        async createActive(parts?: Parts) {
            expect(await create("a", parts)).toMatchObject({ status: 200 });
            emulator.grant("a");
        },
        poll: (started: RestResponse) => get<Operation>(`/v2alpha1/${(started.body as Operation).name}`),
        states: () => emulator.queuedResources().map(({ state }) => state.state),
        nodeStates: () => emulator.nodes().map(({ state }) => state),
        /** Each state of a request, with the milliseconds from the start at which it began. */
        history: () => emulator.transitions().map(({ state, timeMs }) => `${state} ${timeMs - START_MS}`),
    };
}
