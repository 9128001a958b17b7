/** The requests of one resource during a create or an update: which there are, and which may still be submitted. */
import partition from "lodash/partition";
import sortBy from "lodash/sortBy";
import union from "lodash/union";
import { Failure } from "../../../client/failure";
import { locationOf, zoneOf } from "../../../client/names";
import { timeMs } from "../../../schema/values";
import { namesUnder } from "../claim/names";
import { adoptionFit, leftOverMismatches } from "../plan/immutables";
import { entryIds, leftOverEntries } from "../plan/inPlace";
import { adoptionMismatch, nameTaken, subject } from "../messages";
import { recordOf, tokensShown, type Evidence } from "../survey/ownership";
import type { Plan } from "../plan/plan";
import { byProgress, isDead, isGranted, runningSlices, type Observation } from "../survey/readiness";
import { isFinished, joinMs } from "../plan/settings";
import type { Inputs, RequestRecord } from "../state/state";
import { Candidate } from "./candidate";
import type { Context } from "../../context";
import { observe, unreadable } from "../survey/observe";
import { allOrFail } from "../../poll";
import { cancelUntracked, examine, isLoser, type Untracked } from "../survey/untracked";

export class Race {
    candidates: Candidate[] = [];
    /** Requests that have lost, and are still to be cancelled. */
    losers: RequestRecord[] = [];
    /** The names of a race that is decided. */
    closedNames: string[] = [];
    /** Why nothing can be submitted under a name, or in a location. */
    readonly obstacles = new Map<string, Failure>();

    /** The history in `evidence` is kept up to date as the race goes on. */
    constructor(
        readonly inputs: Inputs,
        public plans: Plan[],
        readonly evidence: Evidence,
        private readonly isCreate = false,
    ) {
        const { locations, unlistable } = inputs.claim;
        for (const location of plans.map(({ name }) => locationOf(name)).filter((it) => !locations.includes(it)))
            this.obstacles.set(location, new Failure("other", unlistable[location] ?? `The claim lacks ${location}.`));
    }

    /** Those that have not dropped out, in order of preference. */
    get running(): Candidate[] {
        return sortBy(
            this.candidates.filter(({ failure }) => !failure),
            ({ plan }) => this.plans.indexOf(plan),
        );
    }

    get leader(): Candidate | undefined {
        return this.candidates.toSorted((a, b) => byProgress(a.seen, b.seen) || +!a.record - +!b.record)[0];
    }

    /** The plans that are still to be submitted. None is while a request has been granted. */
    get waiting(): Plan[] {
        const isOpen = (plan: Plan): boolean => !this.obstacleTo(plan) && !this.has(plan.name);
        return this.running.some(({ seen }) => isGranted(seen)) ? [] : this.plans.filter(isOpen);
    }

    /** Those of them whose time has come, or before which every choice has failed. */
    get due(): Plan[] {
        const { waiting, running, inputs, evidence } = this;
        const first = Math.min(...[...waiting, ...running.map(({ plan }) => plan)].map(({ choice = 0 }) => choice));
        return waiting.filter(
            ({ choice }) => choice === first || joinMs(inputs.args, evidence.history, choice) <= Date.now(),
        );
    }

    obstacleTo({ name }: Plan): Failure | undefined {
        return this.has(name) ? undefined : (this.obstacles.get(name) ?? this.obstacles.get(locationOf(name)));
    }

    /** Before anything is submitted in a location: finds what an interrupted run left there, and keeps what is wanted. */
    async search(context: Context): Promise<void> {
        const { history } = this.evidence;
        const found = await Promise.all(history.unsearched.map((location) => this.read(context, location)));
        const examined = await Promise.all(
            found.flat().map((seen) => examine(context, this.inputs.claim, seen, this.isCreate)),
        );
        // A dead request stands in the way of the one that the program asks for, however it has left the state.
        for (const it of examined)
            it.isLeftOver ||= isDead(it.seen) && this.plans.some(({ name }) => name === it.seen.name);
        const [lost, others] = partition(examined, (it) => isLoser(it, this.closedNames));
        this.losers.push(...lost.map(({ seen }) => recordOf(seen)));
        await allOrFail(others.map(async (it) => this.take(context, it) || cancelUntracked(context, it)));
        history.unsearched = history.unsearched.filter((location) => this.obstacles.has(location));
    }

    warnOfObstacles(context: Context): void {
        for (const [place, { message }] of this.obstacles)
            context.say("warning", `${zoneOf(place)} is left out. ${message}`);
    }

    private has(name: string): boolean {
        return this.candidates.some(({ plan }) => plan.name === name) || this.losers.some((it) => it.name === name);
    }

    private async read(context: Context, location: string): Promise<Observation[]> {
        const planned = this.plans.map(({ name }) => name).filter((name) => locationOf(name) === location);
        const names = union(namesUnder(this.inputs.claim, location), planned).filter((name) => !this.has(name));
        try {
            const all = await Promise.all(names.map((name) => observe(context, name, { whole: true })));
            this.obstacles.delete(location);
            return all.filter(({ request }) => request);
        } catch (error) {
            this.obstacles.set(location, unreadable(context, location, error));
            return [];
        }
    }

    /** Gives whether a request that was found joins the race. */
    private take(context: Context, { seen, owner, sent }: Untracked): boolean {
        const { name, request = { name } } = seen;
        const { args } = this.inputs;
        const { history } = this.evidence;
        const plan = this.plans.find((plan) => plan.name === name);
        if (!plan) return false;
        if (owner !== "ours" && !args.adopt) {
            this.obstacles.set(name, nameTaken(name, owner));
            return false;
        }
        const mismatched = args.adopt
            ? adoptionFit(args, plan, request).mismatched
            : leftOverMismatches(plan, request, sent);
        if (owner !== "ours" && mismatched.length > 0) throw adoptionMismatch(name, mismatched);
        const isSpent = isDead(seen) && runningSlices(seen) === 0 && !isFinished(args, seen, history);
        if (owner === "ours" && (mismatched.length > 0 || isSpent)) return false;

        context.say(
            "info",
            `${subject(name)} ${owner === "ours" ? "was left by an interrupted run, and this run goes on with it" : "is adopted"}.`,
        );
        if (args.adopt)
            Object.assign(history, {
                adoptedMs: Date.now(),
                formerTokens: tokensShown(seen),
                requestShowsLabel: false,
                adoptedWithLabels: undefined,
            });
        const entries = args.adopt ? entryIds(plan) : leftOverEntries(plan, request, sent);
        history.pendingEntries = union(history.pendingEntries, entries);
        history.queuedMs = Math.min(history.queuedMs ?? Date.now(), timeMs(request.createTime) ?? Infinity);
        this.candidates.push(new Candidate(plan, this.evidence, seen));
        return true;
    }
}
