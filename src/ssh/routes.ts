/** How OpenSSH reaches each worker: the address, the login and the options. */
import { isIP } from "node:net";
import uniqBy from "lodash/uniqBy";
import { forgetLogin, logIn, tunnelCommand } from "./gcloud";
import { hostKeysOf, savePublishedKeys, type GuestAttributes, type HostKeys } from "./hostKeys";
import { withKeyFile } from "./keyFile";
import { isLocalWorker, localRouteTo, type LocalRoute } from "./localWorker";
import { Remembered } from "./remembered";
import { sliceAlias, workerAlias } from "./targets";
import type { Slice, Target } from "./targets";
import { optionPath } from "./text";
import type { Trouble } from "./trouble";

/** A VM answers ten queries of its guest attributes a minute, and gcloud takes seconds. */
export const LEAST_RENEWAL_MS = 10_000;
/** A worker that publishes no host key may do so later. */
const UNPUBLISHED_MS = 600_000;

export interface Access {
    user?: string;
    /** The user whose run is meant. If OS Login lets another in, sudo changes to this one. */
    runAs?: string;
    /** With neither this nor `keyFile`, gcloud logs in. */
    privateKey?: string;
    keyFile?: string;
    internalIp?: boolean;
    iap?: boolean;
    options?: Record<string, string>;
    /** Those of each worker of a slice, in order. It rejects if it cannot be told whether there are any. */
    guestAttributes?: (slice: Slice, signal: AbortSignal) => Promise<GuestAttributes[]>;
    /** The environment for gcloud. */
    gcloudEnv?: () => NodeJS.ProcessEnv;
    /** If it is set, the addresses are the emulator's, and may belong to someone else on a real network. */
    emulatorHost?: string;
}

export interface SshRoute {
    address: string;
    user?: string;
    /** Set if it is not `user`. */
    runAs?: string;
    /** OpenSSH's options, each name once. */
    options: [name: string, value: string][];
    /** The environment of `ssh`, and so of its tunnel. */
    env: NodeJS.ProcessEnv;
    hostKeys: HostKeys;
    isGcloudLogin: boolean;
}

export type Route = SshRoute | LocalRoute;

export const isLocal = (route: Route): route is LocalRoute => "home" in route;

/** Rejects, with a message for the user, if there is no way to the worker. */
export type Router = (target: Target) => Promise<Route>;

const published = new Remembered<{ workers: GuestAttributes[]; keysFile?: string }>();
const keyOf = (slice: Slice): string => `${slice.name} ${sliceAlias(slice)}`;

function addressOf({ index, internalIp, externalIp }: Target, access: Access): string {
    const address = (!access.internalIp && externalIp) || internalIp;
    if (!isIP(address)) throw new Error(`Worker ${index} has ${JSON.stringify(address)} in place of an IP address.`);
    if (access.emulatorHost && access.iap)
        throw new Error(
            "TPU_EMULATOR_HOST is set, and a tunnel would go to Google. Take `ssh.iap` out for the emulator.",
        );
    if (access.emulatorHost && !address.startsWith("127."))
        throw new Error(
            "TPU_EMULATOR_HOST is set, so only loopback addresses are dialled, and the emulator's workers have others. " +
                "Start the emulator with --local-workers, which runs the scripts on this machine.",
        );
    return address;
}

const hostnameIn = (attributes: GuestAttributes = {}): string | undefined =>
    Object.entries(attributes).find(([path]) => path.endsWith("/hostname"))?.[1];

async function routeTo(target: Target, access: Access, signal?: AbortSignal): Promise<Route> {
    if (isLocalWorker(target, access.emulatorHost)) return localRouteTo(target, access.emulatorHost);
    const { slice, indexInSlice } = target;
    const { keyFile, user, iap } = access;
    const address = addressOf(target, access);
    const env = ((iap || !keyFile) && access.gcloudEnv?.()) || process.env;
    async function readPublished(shared: AbortSignal): ReturnType<typeof published.get> {
        const workers = (await access.guestAttributes?.(slice, shared)) ?? [];
        return { workers, keysFile: savePublishedKeys(slice, workers) };
    }
    const { workers, keysFile } = await published.get(keyOf(slice), readPublished, signal);
    const login = keyFile ? { user, keyFile } : await logIn(slice, user, env, signal);
    const attributes = workers[indexInSlice];
    const hostKeys = hostKeysOf(target, attributes, keysFile);
    if (!hostKeys.isPublished) published.forgetIfOlder(keyOf(slice), UNPUBLISHED_MS);

    const own = {
        User: login.user,
        IdentityFile: optionPath(login.keyFile),
        IdentitiesOnly: "yes",
        HostKeyAlias: workerAlias(target),
        UserKnownHostsFile: optionPath(hostKeys.file),
        StrictHostKeyChecking: hostKeys.isPublished ? "yes" : "accept-new",
        CheckHostIP: "no",
        UpdateHostKeys: "no",
        ConnectTimeout: "30",
        ServerAliveInterval: "15",
        ProxyCommand: iap ? tunnelCommand(slice, hostnameIn(attributes), env) : undefined,
    };
    const options = [...Object.entries(access.options ?? {}), ...Object.entries(own)].filter(
        (option): option is [string, string] => option[1] !== undefined,
    );
    return {
        address,
        user: login.user,
        runAs: access.runAs === login.user ? undefined : access.runAs,
        options: uniqBy(options, ([name]) => name.toLowerCase()),
        env,
        hostKeys,
        isGcloudLogin: !keyFile,
    };
}

/** Makes the next route to the worker look up anew what the trouble may have outdated. */
export function renewRoute(
    { slice }: Target,
    { user }: Access,
    route: SshRoute,
    { kind }: Trouble,
    pollScale: number,
): void {
    const ageMs = LEAST_RENEWAL_MS * pollScale;
    if (kind === "key" && route.isGcloudLogin) forgetLogin(slice, user, ageMs);
    // A worker that does not answer may be booting, and publishes its keys as it does.
    if (kind === "host-key" || (kind === "network" && !route.hostKeys.isPublished))
        published.forgetIfOlder(keyOf(slice), ageMs);
}

/** The routes are good until `use` ends, when a private key's file is removed. */
export function withRouter<T>(access: Access, use: (router: Router) => Promise<T>, signal?: AbortSignal): Promise<T> {
    const useWith = (keyFile?: string): Promise<T> => use((target) => routeTo(target, { ...access, keyFile }, signal));
    return access.keyFile || !access.privateKey ? useWith(access.keyFile) : withKeyFile(access.privateKey, useWith);
}

/** The arguments of `ssh`, up to the command. */
export const sshArguments = ({ options, address }: SshRoute, last: string[] = []): string[] => [
    ...options.map(([name, value]) => `-o${name}=${value}`),
    ...last,
    "--",
    address,
];
