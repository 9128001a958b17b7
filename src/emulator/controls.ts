import { copy } from "./api/json";
import { errors } from "./errors";
import { Node } from "./resources";
import { Service } from "./service";
import * as lifecycle from "./state/lifecycle";
import { removeNode, setNodeState } from "./state/nodes";
import { Request, Slice } from "./state/records";
import { Sight, sightOf, viewNodes, viewRequest, WHOLE } from "./state/views";
import { World } from "./state/world";
import { answer } from "./transport/rest";
import { EmulatorControls, ViewOptions } from "./types";

function only<T extends { name: string }>(kind: string, id: string, candidates: Iterable<T>): T {
    const [match, ...others] = [...candidates].filter(({ name }) => name === id || name.split("/")[5] === id);
    if (!match) throw new Error(`The emulator has no ${kind} "${id}".`);
    if (others.length === 0) return match;
    const names = [match, ...others].map(({ name }) => name).join(", ");
    throw new Error(`Several ${kind}s have the id "${id}". Give the full name: ${names}.`);
}

function wrongState(verb: string, { id, state }: Request): Error {
    return new Error(`Cannot ${verb} queued resource "${id}": it is ${state}.`);
}

export function controlsOf(service: Service): EmulatorControls {
    const current = (): World => {
        service.world.catchUp();
        return service.world;
    };
    const { world } = service;
    const request = (id: string): Request =>
        current().requests.get(id) ?? only("queued resource", id, world.requests.values());
    const slice = (nodeId: string): Slice => {
        const existing = [...current().places.values()].map((place) => place.slice).filter(({ node }) => node);
        return only("node", nodeId, existing);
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
            if (!one) throw new Error(`Queued resource "${id}" has no slice ${index}.`);
            if (index !== undefined && target.slices.length > 1) lifecycle.repair(world, target, one);
            else lifecycle.suspend(world, target, "SERVICE", "SUSPENDED", "PREEMPTED");
        },
        setState: (id, state) => lifecycle.enter(world, request(id), state),
        vanish: (id) => lifecycle.remove(world, request(id)),
        stallDelete(id, times = 1) {
            request(id).stalledDeletes = times;
        },

        setNodeState: (nodeId, state) => setNodeState(slice(nodeId), state),
        removeNode: (nodeId) => removeNode(slice(nodeId)),
        editNode(nodeId, edit) {
            const target = slice(nodeId);
            const node = copy(target.node as Node);
            edit(node);
            target.node = copy(node);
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
