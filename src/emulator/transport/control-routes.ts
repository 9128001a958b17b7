/** The controls as HTTP routes, for shells and for tests in other languages. */
import { z } from "zod";
import { LIMITS } from "../api/limits";
import { ControlError } from "../controls";
import { EmulatorControls } from "../types";
import { amount, clearable, error, fault, index, maintenance, options, text } from "./control-inputs";
import { HttpReply, HttpRequest } from "./rest";

export const CONTROL_PATH = "/emulator/";

interface Route {
    verb: "GET" | "POST";
    run: (input: unknown) => unknown;
}

function route<T>(verb: Route["verb"], type: z.ZodType<T>, run: (input: T) => unknown): Route {
    return {
        verb,
        run(input) {
            const result = type.safeParse(input);
            if (result.success) return run(result.data);
            const faults = result.error.issues.map(({ path, message }) => `${path.join(".") || verb}: ${message}.`);
            throw new ControlError(400, faults.join(" "));
        },
    };
}

const post = <Shape extends z.ZodRawShape>(
    shape: Shape,
    run: (input: z.output<z.ZodObject<Shape, z.core.$strict>>) => unknown,
): Route => route("POST", z.strictObject(shape), run);

function routesOf(emulator: EmulatorControls): Record<string, Route> {
    const view = z.strictObject({ whole: z.stringbool({ truthy: ["true"], falsy: ["false"] }).optional() });
    const nothing = z.strictObject({});
    const [id, nodeId, state] = [text, text, text];
    const removers: (() => void)[] = [];
    return {
        queuedResources: route("GET", view, (input) => emulator.queuedResources(input)),
        nodes: route("GET", view, (input) => emulator.nodes(input)),
        submissions: route("GET", nothing, () => emulator.submissions()),
        calls: route("GET", nothing, () => emulator.calls()),
        transitions: route("GET", nothing, () => emulator.transitions()),

        configure: route("POST", options, (input) => emulator.configure(input)),
        advance: post({ ms: z.number().min(0).max(LIMITS.durationMs) }, ({ ms }) => emulator.advance(ms)),

        grant: post({ id }, ({ id }) => emulator.grant(id)),
        provision: post({ id }, ({ id }) => emulator.provision(id)),
        fail: post({ id, error: error.optional(), keepSlices: z.boolean().optional() }, ({ id, error, keepSlices }) =>
            emulator.fail(id, error, { keepSlices }),
        ),
        preempt: post({ id, slice: index.optional() }, ({ id, slice }) => emulator.preempt(id, { slice })),
        setState: post({ id, state }, ({ id, state }) => emulator.setState(id, state)),
        vanish: post({ id }, ({ id }) => emulator.vanish(id)),
        stallDelete: post({ id, times: amount.optional() }, ({ id, times }) => emulator.stallDelete(id, times)),

        setNodeState: post({ nodeId, state }, ({ nodeId, state }) => emulator.setNodeState(nodeId, state)),
        setNodeHealth: post({ nodeId, health: clearable(text), description: z.string().optional() }, (input) =>
            emulator.setNodeHealth(input.nodeId, input.health, input.description),
        ),
        scheduleMaintenance: post({ nodeId, upcomingMaintenance: clearable(maintenance) }, (input) =>
            emulator.scheduleMaintenance(input.nodeId, input.upcomingMaintenance),
        ),
        setGuestAttribute: post(
            { nodeId, path: text, value: clearable(z.string()), worker: index.optional() },
            ({ nodeId, path, value, worker }) => emulator.setGuestAttribute(nodeId, path, value, { worker }),
        ),
        removeNode: post({ nodeId }, ({ nodeId }) => emulator.removeNode(nodeId)),

        inject: route("POST", fault, (input) => ({ faultId: removers.push(emulator.inject(input)) })),
        removeFault: post({ faultId: index }, ({ faultId }) => {
            const remove = removers[faultId - 1];
            if (!remove) throw new ControlError(404, `The emulator has no fault ${faultId}.`);
            remove();
        }),
    };
}

function inputOf({ method, query, text: body }: HttpRequest): unknown {
    const parameters = Object.fromEntries(query);
    if (method === "GET") return parameters;
    if (Object.keys(parameters).length > 0)
        throw new ControlError(400, "Send the fields in a JSON body, not in the URL.");
    try {
        return JSON.parse(body.trim() || "{}");
    } catch {
        throw new ControlError(400, 'The body is not JSON. Send an object, such as {"id": "train"}.');
    }
}

/** Gives what answers the requests below `CONTROL_PATH`. These meet no faults and are not recorded. */
export function controlRoutes(emulator: EmulatorControls): (request: HttpRequest) => HttpReply {
    const routes = new Map(Object.entries(routesOf(emulator)));
    const run = (request: HttpRequest): unknown => {
        const name = request.path.slice(CONTROL_PATH.length);
        const found = routes.get(name);
        if (!found) {
            throw new ControlError(
                404,
                `The emulator has no control "${name}". It has ${[...routes.keys()].join(", ")}.`,
            );
        }
        if (found.verb !== request.method) throw new ControlError(405, `Use ${found.verb} for ${request.path}.`);
        return found.run(inputOf(request));
    };
    return (request) => {
        try {
            return { status: 200, text: JSON.stringify(run(request) ?? {}) };
        } catch (error) {
            const status = error instanceof ControlError ? error.httpStatus : 500;
            return { status, text: JSON.stringify({ error: { code: status, message: (error as Error).message } }) };
        }
    };
}
