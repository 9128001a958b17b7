import { Version } from "../api/messages";
import { Location } from "../api/names";
import { Refusal } from "../api/refusal";
import { errors } from "../errors";
import { Status } from "../resources";
import { World } from "../state/world";
import { Call } from "../types";

/** A call as a transport hands it over. */
export interface Incoming extends Omit<Call, "timeMs"> {
    version: Version;
}

/** What a method is given. `name` and `parent` hold the project's id, also when the caller gave its number. */
export interface Context extends Location {
    world: World;
    call: Incoming;
    parent: string;
    /** The resource addressed, or to be created. */
    name: string;
    id: string;
    /** An injected error for the operation to report; the work is done only if `applied`. */
    operationFault?: { error: Status; applied: boolean };
    /** An injected error with which a new request leaves the queue. */
    doom?: Status;
    /** An injected fault makes a list hand back the token that it was given. */
    repeatPageToken?: boolean;
}

export function found<T>(name: string, resource: T | undefined): T {
    if (resource === undefined) throw new Refusal(errors.notFound(name));
    return resource;
}
