import { isZone, parentOf, parseName } from "./api/names";
import { Refusal } from "./api/refusal";
import { errors } from "./errors";
import { Faults } from "./faults";
import { Method } from "./methods";
import { Context, Incoming } from "./methods/context";
import { EmulatorOptions } from "./options";
import { RateLimit } from "./state/rate-limit";
import { sightOf, viewError } from "./state/views";
import { World } from "./state/world";
import { Call, Fault } from "./types";

function errorOf({ error, via = "rpc", hang, repeatPageToken }: Fault): Fault["error"] {
    if (via !== "rpc") return error ?? errors.internal();
    return error ?? (hang || repeatPageToken ? undefined : errors.unavailable());
}

/** What every transport calls: it records a call, lets a fault strike it, and runs its method. */
export class Service {
    readonly world: World;
    readonly faults = new Faults();
    /** Runs before each reply is sent. */
    beforeReply?: () => void;
    private readonly rateLimit = new RateLimit();

    constructor(options: EmulatorOptions) {
        this.world = new World(options);
    }

    /** Gives the reply as v2alpha1 JSON, which shares parts with the state: a transport must not change it. */
    async handle(method: Method, call: Incoming, callerLeft = (): boolean => false): Promise<object> {
        try {
            return await this.run(method, call, callerLeft);
        } catch (error) {
            throw error instanceof Refusal ? new Refusal(viewError(sightOf(this.world), error.status)) : error;
        } finally {
            this.beforeReply?.();
        }
    }

    private async run(method: Method, call: Incoming, callerLeft: () => boolean): Promise<object> {
        this.world.catchUp();
        this.record(call);
        const context = this.contextOf(method, call);
        this.checkRate(context);
        const target = call.queuedResourceId ? `${call.name}/queuedResources/${call.queuedResourceId}` : call.name;
        const struck = this.faults.take(method, target);
        if (!struck) return { ...method.run(context) };

        const { via = "rpc", applied = false, hang } = struck.fault;
        const error = errorOf(struck.fault);
        if (error && via === "operation") context.operationFault = { error, applied };
        if (via === "failedData") context.doom = error;
        context.repeatPageToken = struck.fault.repeatPageToken;

        // A promise holds a refusal too, which is lost or delayed like any other reply.
        const run = (): Promise<object> => new Promise((resolve) => resolve({ ...method.run(context) }));
        const early = applied ? run() : undefined;
        early?.catch(() => undefined);
        if (hang) {
            await struck.removed;
            if (callerLeft()) throw new Refusal({ code: 1, message: "The operation was cancelled." });
            this.world.catchUp();
        }
        if (error && via === "rpc") throw new Refusal(error);
        return early ?? run();
    }

    private checkRate({ world, project }: Context): void {
        const waitMs = this.rateLimit.waitMs(project, world.nowMs, world.settings.quota.callsPerMinute ?? Infinity);
        if (waitMs > 0) throw new Refusal(errors.rateLimited(Math.ceil(waitMs / 1000)));
    }

    private record({ version, ...call }: Incoming): void {
        const { settings, calls, nowMs } = this.world;
        if (settings.recordCalls) calls.push({ ...call, timeMs: nowMs } satisfies Call);
    }

    private contextOf(method: Method, call: Incoming): Context {
        const { world } = this;
        const { project: given, zone, id } = parseName(call.name, method.collection);
        const known = zone === "-" ? ["ListQueuedResources", "ListNodes"].includes(method.name) : isZone(zone);
        if (!known || world.settings.barredZones.includes(zone)) throw new Refusal(errors.zoneBarred(zone));
        const project = world.projectId(given);
        const parent = parentOf({ project, zone });
        const name = method.collection ? `${parent}/${method.collection}/${id}` : parent;
        return { world, call, project, zone, parent, name, id };
    }
}
