import { Behaviour, EmulatorOptions, Timings } from "../options";

type Optional = "acceleratorTypes" | "runtimeVersions";

export interface Settings extends Required<Omit<EmulatorOptions, Optional>>, Pick<EmulatorOptions, Optional> {
    timings: Timings;
    behaviour: Behaviour;
}

export const DEFAULTS: Settings = {
    port: 0,
    // Looked up at each call, so that fake timers installed later take effect.
    now: () => Date.now(),
    autoGrant: true,
    timings: {
        creatingMs: 20,
        queuedMs: 130,
        provisioningMs: 150,
        suspendingMs: 50,
        deletingMs: 50,
        updatingMs: 50,
        repairMs: 200,
    },
    quota: { requestsPerZone: Infinity, chipsPerZone: Infinity, callsPerMinute: Infinity },
    pageSize: 100,
    acceleratorTypes: undefined,
    runtimeVersions: undefined,
    barredZones: [],
    unreachableZones: [],
    localWorkers: false,
    loopbackWorkers: false,
    hostKey: "",
    projectMetadata: {},
    recordCalls: true,
    behaviour: {
        echoLabels: true,
        echoMetadata: true,
        echoCreateTime: "always",
        echoNodeId: true,
        echoAddsDefaults: false,
        nodeShowsLabels: true,
        nodeShowsMetadata: true,
        nodeShowsHealth: true,
        showInitiator: true,
        listLagMs: 0,
        getLagMs: 0,
        createFailsLate: false,
        showFailedData: true,
        showErrorDetails: true,
        showOperationResponse: true,
        showCreatingNodes: true,
        addsKeyVersion: true,
        missingGuestAttributeFails: false,
        guestAttributesSurviveReset: true,
        updateShowsInRequest: false,
        updateSurvivesRepair: false,
        failedCreateLeavesRequest: false,
        forceWhileProvisioning: false,
        showDeleting: true,
        requestIdTtlMs: 3_600_000,
        maxIdLength: 63,
        expiredCode: 4,
        nodeClashCode: 6,
        endpointsLagMs: 0,
        getKnowsUnlistedRuntimes: false,
        severalNodeSpecs: true,
    },
};

export const CHOICES: Record<string, string[]> = { echoCreateTime: ["always", "granted", "never"] };

/** An option set to `undefined` goes back to its default. A mistyped one would otherwise pass for a tested one. */
function overlay<T extends object>(defaults: T, current: T, changes: Partial<T> = {}, prefix = ""): T {
    const result = { ...current };
    for (const key of Object.keys(changes) as (keyof T & string)[]) {
        if (!Object.hasOwn(defaults, key)) {
            throw new Error(
                `The emulator has no option "${prefix}${key}". It has ${Object.keys(defaults).join(", ")}.`,
            );
        }
        const value = changes[key] ?? defaults[key];
        if (typeof defaults[key] === "number" && !(typeof value === "number" && value >= 0)) {
            throw new Error(`The emulator's option "${prefix}${key}" must be a number, 0 or more.`);
        }
        const choices = CHOICES[key];
        if (choices && !choices.includes(value as string)) {
            throw new Error(`The emulator's option "${prefix}${key}" must be one of ${choices.join(", ")}.`);
        }
        result[key] = value;
    }
    return result;
}

export function withOptions(settings: Settings, { timings, behaviour, quota, ...others }: EmulatorOptions): Settings {
    return {
        ...overlay(DEFAULTS, settings, others),
        timings: overlay(DEFAULTS.timings, settings.timings, timings, "timings."),
        behaviour: overlay(DEFAULTS.behaviour, settings.behaviour, behaviour, "behaviour."),
        quota: overlay(DEFAULTS.quota, settings.quota, quota, "quota."),
    };
}
