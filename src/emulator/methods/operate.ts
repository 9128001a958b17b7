import { demand } from "../api/refusal";
import { Operation, Status } from "../resources";
import { Finish } from "../state/operations";
import { sightOf, viewOperation } from "../state/views";
import { Context } from "./context";

const UUID = /^[\da-f]{8}(-[\da-f]{4}){3}-[\da-f]{12}$/i;

/** The injected error, if any, that keeps the work from being done. */
export const blockingFault = ({ operationFault }: Context): Status | undefined =>
    operationFault?.applied ? undefined : operationFault?.error;

/** Starts `work` under an operation. With a `refusal`, or a fault that blocks it, only the operation fails. */
export function operate(context: Context, verb: string, work: (finish: Finish) => void, refusal?: Status): Operation {
    const { world, name, call, operationFault } = context;
    const error = blockingFault(context) ?? refusal;
    if (error) return world.operations.decided(name, verb, call.version, { error });
    const [operation, finish] = world.operations.start(name, verb, call.version, operationFault?.error);
    work(finish);
    return operation;
}

/** A repeated `requestId` gets the first call's operation, whatever else it says. */
export const idempotent =
    (method: (context: Context) => Operation) =>
    (context: Context): Operation => {
        const { world, call, parent } = context;
        if (!call.requestId) return method(context);
        demand(UUID.test(call.requestId), "request_id must be a UUID");
        const key = `${call.method} ${parent} ${call.requestId}`;
        return viewOperation(
            sightOf(world),
            world.operations.once(key, world.settings.behaviour.requestIdTtlMs, () => method(context)),
        );
    };
