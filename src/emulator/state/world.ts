import { projectNumber } from "../api/names";
import { preciseTimestamp } from "../api/time";
import { EmulatorOptions } from "../options";
import { Call, Submission, Transition } from "../types";
import { Agenda } from "./agenda";
import { Operations } from "./operations";
import { Request, Slice } from "./records";
import { Replica } from "./replica";
import { DEFAULTS, Settings, withOptions } from "./settings";

/** Everything that one emulator knows. */
export class World {
    settings: Settings;
    readonly agenda: Agenda;
    readonly operations: Operations;
    readonly requests = new Map<string, Request>();
    /** By node name. A request holds its nodes' names from the start. */
    readonly places = new Map<string, { request: Request; slice: Slice }>();

    readonly calls: Call[] = [];
    readonly submissions: Submission[] = [];
    readonly transitions: Transition[] = [];

    nodesMade = 0;
    addressesUsed = 0;
    private readonly projectsByNumber = new Map<string, string>();
    private replica?: Replica;
    private offsetMs = 0;
    private lastCreateMs = -Infinity;

    constructor(options: EmulatorOptions) {
        this.settings = withOptions(DEFAULTS, options);
        this.agenda = new Agenda(this.settings.now(), () => {
            this.replica?.noteChanges(this.nowMs);
            // Lets go of old changes even if nobody lists.
            this.listed();
        });
        this.operations = new Operations(this.agenda);
        this.startOrEndListLag();
    }

    get nowMs(): number {
        return this.agenda.nowMs;
    }

    /** Brings every state up to the clock. Comes before each call and each control. */
    catchUp(): void {
        this.agenda.runUntil(this.settings.now() + this.offsetMs);
    }

    advance(ms: number): void {
        if (!Number.isFinite(ms) || ms < 0) throw new Error(`advance() needs a finite time, 0 or more, not ${ms}.`);
        this.offsetMs += ms;
    }

    configure(options: EmulatorOptions): void {
        this.settings = withOptions(this.settings, options);
        this.agenda.replan();
        this.startOrEndListLag();
    }

    private startOrEndListLag(): void {
        this.replica = this.settings.behaviour.listLagMs > 0 ? (this.replica ?? new Replica(this.requests)) : undefined;
    }

    /** Goes with every change to a request or its nodes, so that lagging lists learn of it. */
    touch({ name }: Request): void {
        this.replica?.touch(name);
    }

    /** The requests as lists know them. */
    listed(): Iterable<Request> {
        return this.replica?.asOf(this.nowMs - this.settings.behaviour.listLagMs) ?? this.requests.values();
    }

    /** Clients tell two requests of one name apart by this, so it moves on even if the clock does not. */
    nextCreateTime(): string {
        this.lastCreateMs = Math.max(Math.floor(this.nowMs), this.lastCreateMs + 1);
        return preciseTimestamp(this.lastCreateMs);
    }

    /** Gives a project its number, by which it can be addressed from then on. */
    numberOf(project: string): string {
        const number = projectNumber(project);
        this.projectsByNumber.set(number, project);
        return number;
    }

    projectId(idOrNumber: string): string {
        return this.projectsByNumber.get(idOrNumber) ?? idOrNumber;
    }
}
