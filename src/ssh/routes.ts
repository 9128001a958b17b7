/** How OpenSSH reaches each worker: the address, the login and the options. */
import { isIP } from "node:net";
import { join } from "node:path";
import memoize from "lodash/memoize";
import uniqBy from "lodash/uniqBy";
import { cacheFolder } from "./cache";
import { forgetLogin, logIn, tunnelCommand } from "./gcloud";
import { withKeyFile } from "./keyFile";
import { sliceAlias, workerAlias } from "./targets";
import type { Slice, Target } from "./targets";
import { optionPath } from "./text";

export interface Access {
    user?: string;
    /** With neither this nor `keyFile`, gcloud logs in. */
    privateKey?: string;
    keyFile?: string;
    internalIp?: boolean;
    /** Gives the host names of a slice's workers. With it, connections go through Identity-Aware Proxy. */
    iapHostnames?: (slice: Slice) => Promise<(string | undefined)[]>;
    options?: Record<string, string>;
    emulatorHost?: string;
}

export interface Route {
    address: string;
    user?: string;
    /** OpenSSH's options, each name once. */
    options: [name: string, value: string][];
    hostKeysFile: string;
    /** Set if gcloud logged in. Call it when the key is refused. */
    forgetLogin?: () => void;
}

/** Rejects, with a message for the user, if there is no way to the worker. */
export type Router = (target: Target) => Promise<Route>;

function addressOf({ index, internalIp, externalIp }: Target, access: Access): string {
    const address = (!access.internalIp && externalIp) || internalIp;
    if (!isIP(address)) throw new Error(`Worker ${index} has ${JSON.stringify(address)} in place of an IP address.`);
    return address;
}

function routerFor(access: Access, signal?: AbortSignal): Router {
    const { keyFile, user, iapHostnames, emulatorHost } = access;
    const loginOf = memoize(async (slice: Slice) =>
        keyFile ? { user, keyFile } : logIn(slice, { user, emulatorHost, signal }),
    );
    const hostnamesOf = iapHostnames && memoize(iapHostnames);
    const hostKeysFolder = cacheFolder("host-keys");

    return async (target) => {
        const { slice, indexInSlice } = target;
        const address = addressOf(target, access);
        const login = await loginOf(slice);
        const hostKeysFile = join(hostKeysFolder, sliceAlias(slice));
        const own = {
            User: login.user,
            IdentityFile: optionPath(login.keyFile),
            IdentitiesOnly: "yes",
            HostKeyAlias: workerAlias(target),
            UserKnownHostsFile: optionPath(hostKeysFile),
            StrictHostKeyChecking: "accept-new",
            CheckHostIP: "no",
            UpdateHostKeys: "no",
            ConnectTimeout: "30",
            ServerAliveInterval: "15",
            ProxyCommand: hostnamesOf && tunnelCommand(slice, (await hostnamesOf(slice))[indexInSlice]),
        };
        const options = [...Object.entries(access.options ?? {}), ...Object.entries(own)].filter(
            (option): option is [string, string] => option[1] !== undefined,
        );
        return {
            address,
            user: login.user,
            options: uniqBy(options, ([name]) => name.toLowerCase()),
            hostKeysFile,
            forgetLogin: keyFile ? undefined : () => forgetLogin(slice, user),
        };
    };
}

/** The routes are good until `use` ends, when a private key's file is removed. */
export function withRouter<T>(access: Access, use: (router: Router) => Promise<T>, signal?: AbortSignal): Promise<T> {
    if (access.keyFile || !access.privateKey) return use(routerFor(access, signal));
    return withKeyFile(access.privateKey, (keyFile) => use(routerFor({ ...access, keyFile }, signal)));
}

/** The arguments of `ssh`, up to the command. */
export const sshArguments = ({ options, address }: Route, last: string[] = []): string[] => [
    ...options.map(([name, value]) => `-o${name}=${value}`),
    ...last,
    "--",
    address,
];
