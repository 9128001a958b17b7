import { copy } from "./api/json";
import { LIMITS } from "./api/limits";
import { errors } from "./errors";
import { Node } from "./resources";
import { Service } from "./service";
import { setGuestAttribute } from "./state/guest-attributes";
import * as lifecycle from "./state/lifecycle";
import { removeNode, setNodeState } from "./state/nodes";
import { Request, Slice } from "./state/records";
import { Sight, sightOf, viewNodes, viewRequest, WHOLE } from "./state/views";
import { World } from "./state/world";
import { answer } from "./transport/rest";
import { EmulatorControls, ViewOptions } from "./types";

/** A control that cannot be carried out, with the status that its HTTP route answers. */
export class ControlError extends Error {
    constructor(
        readonly httpStatus: 400 | 404 | 405 | 409,
        message: string,
    ) {
        super(message);
    }
}

function only<T>(kind: string, id: string, candidates: Iterable<T>, nameOf: (candidate: T) => string): T {
    const hasId = (name: string): boolean => name.endsWith(id) && (name === id || name.split("/")[5] === id);
    const [match, ...others] = [...candidates].filter((each) => hasId(nameOf(each)));
    if (!match) throw new ControlError(404, `The emulator has no ${kind} "${id}".`);
    if (others.length === 0) return match;
    const names = [match, ...others].map(nameOf).join(", ");
    throw new ControlError(409, `Several ${kind}s have the id "${id}". Give the full name: ${names}.`);
}

function wrongState(verb: string, { id, state }: Request): Error {
    return new ControlError(409, `Cannot ${verb} queued resource "${id}": it is ${state}.`);
}

function checkGuestAttribute(path: string, value = ""): void {
    if (!/^[\w-]+\/[\w-]+$/.test(path)) {
        throw new ControlError(400, `"${path}" is not NAMESPACE/KEY, each of letters, digits, "_" and "-".`);
    }
    if (Buffer.byteLength(value) > LIMITS.guestAttributeBytes) {
        throw new ControlError(400, `A guest attribute holds at most ${LIMITS.guestAttributeBytes} bytes.`);
    }
}

export function controlsOf(service: Service): EmulatorControls {
    const current = (): World => {
        service.world.catchUp();
        return service.world;
    };
    const { world } = service;
    const request = (id: string): Request =>
        current().requests.get(id) ?? only("queued resource", id, world.requests.values(), ({ name }) => name);
    const slice = (nodeId: string): Slice => {
        const existing = [...current().places.values()].filter((place) => place.slice.node);
        const place = only("node", nodeId, existing, (each) => each.slice.name);
        world.touch(place.request);
        return place.slice;
    };
    const setFields = (nodeId: string, fields: Partial<Node>): void => {
        const target = slice(nodeId);
        target.node = copy({ ...(target.node as Node), ...fields });
    };
    const sightFor = (options?: ViewOptions): Sight => ({ ...sightOf(current()), ...(options?.whole && WHOLE) });

    return {
        configure: (options) => current().configure(options),
        advance: (ms) => world.advance(ms),

        queuedResources(options) {
            const sight = sightFor(options);
            return copy([...world.requests.values()].map((each) => viewRequest(sight, each)));
        },
        nodes: (options) => copy(viewNodes(sightFor(options), world.requests.values())),
        submissions: () => copy(world.submissions),
        calls: () => copy(world.calls),
        transitions: () => copy(current().transitions),

        grant(id) {
            const target = request(id);
            if (target.state === "ACTIVE") return;
            if (lifecycle.hasEnded(target)) throw wrongState("grant", target);
            if (target.state !== "PROVISIONING") lifecycle.provision(world, target);
            lifecycle.activate(world, target);
        },
        provision(id) {
            const target = request(id);
            if (lifecycle.hasEnded(target) || target.state === "ACTIVE") throw wrongState("provision", target);
            if (target.state !== "PROVISIONING") lifecycle.provision(world, target);
        },
        fail(id, error = errors.internal(), { keepSlices } = {}) {
            const target = request(id);
            if (lifecycle.hasEnded(target)) throw wrongState("fail", target);
            lifecycle.fail(world, target, error, keepSlices);
        },
        preempt(id, { slice: index } = {}) {
            const target = request(id);
            if (target.state !== "ACTIVE") throw wrongState("preempt", target);
            const one = target.slices[index ?? 0];
            if (!one) throw new ControlError(404, `Queued resource "${id}" has no slice ${index}.`);
            if (index !== undefined && target.slices.length > 1) lifecycle.repair(world, target, one);
            else lifecycle.suspend(world, target, "SERVICE", "SUSPENDED", "PREEMPTED");
        },
        setState: (id, state) => lifecycle.enter(world, request(id), state),
        vanish: (id) => lifecycle.remove(world, request(id)),
        stallDelete(id, times = 1) {
            request(id).stalledDeletes = times;
        },

        setNodeState: (nodeId, state) => setNodeState(slice(nodeId), state),
        setNodeHealth: (nodeId, health, healthDescription) =>
            setFields(nodeId, { health, ...(healthDescription !== undefined && { healthDescription }) }),
        scheduleMaintenance: (nodeId, upcomingMaintenance) => setFields(nodeId, { upcomingMaintenance }),
        setGuestAttribute(nodeId, path, value, { worker } = {}) {
            checkGuestAttribute(path, value);
            const { boot, accelerator } = slice(nodeId);
            if (!boot) throw new ControlError(409, `Node "${nodeId}" has no workers yet.`);
            const workers = [...Array(accelerator.workers).keys()].filter((index) => index === (worker ?? index));
            if (workers.length === 0) throw new ControlError(404, `Node "${nodeId}" has no worker ${worker}.`);
            for (const index of workers) setGuestAttribute(boot, index, path, value);
        },
        removeNode: (nodeId) => removeNode(slice(nodeId)),
        editNode(nodeId, edit) {
            const target = slice(nodeId);
            const node = copy(target.node as Node);
            edit(node);
            target.node = JSON.parse(JSON.stringify(node)) as Node;
        },

        inject: (fault) => service.faults.add(fault),
        async request({ method, path, query = {}, body }) {
            const text = body === undefined || body === null ? "" : JSON.stringify(body);
            const given = Object.entries(query).filter(([, value]) => value !== undefined);
            const reply = await answer(service, { method, path, query: given, text });
            return { status: reply.status, body: JSON.parse(reply.text) as unknown };
        },
    };
}
