// The truth about each request: what the emulator holds, who made it, and whose it is now.
import { asksFor, chosenId, isInItsPlace } from "./programs";
import { resourcesNaming, tokensOf } from "./stackState";

const LABEL = "pulumi-claim";
const WHOLE = { whole: true };

/** After a change of claim, the former claim's token follows. */
const tokenIn = (labels) => labels?.[LABEL]?.split("_")[0];

export const idOf = (name) => name.split("/")[5];
export const zoneOf = (name) => name.split("/")[3];

/** What the programs of the model declare of a node, as a node or a patch holds it. */
export const fieldsOf = ({ labels, metadata, networkConfig }) => ({
    label: labels?.colour,
    script: metadata?.["startup-script"],
    externalIps: networkConfig?.enableExternalIps ?? false,
});

/** One request from its creation to its end. Another of the same name is another `Request`. */
class Request {
    /** Each `{ stack, resource }` that made it or has taken it over, the latest last. A stranger's has none. */
    owners = [];
    /** The stacks that have run `up` with `adopt: true` for it. */
    adopters = new Set();
    /** The stacks that have asked for its delete. */
    deleters = new Set();
    /** An `up` has succeeded with its addresses. */
    delivered = false;
    /** Of its create. Google may make a request and still refuse the call outright. */
    answer = {};
    /** A run put its label on it, and was killed before any state had it. */
    isHalfAdopted = false;
    nodes = [];
    /** The fields of each patch that its owner's state does not know of, until the nodes hold what is declared. */
    unrecorded = [];

    constructor({ name, createTime, tpu }, origin) {
        Object.assign(this, { name, createTime, id: idOf(name), zone: zoneOf(name), idWasChosen: true }, origin);
        this.accelerator = tpu.nodeSpec[0].node.acceleratorType;
        this.labels = tpu.nodeSpec[0].node.labels;
        this.slices = tpu.nodeSpec.length;
    }

    get isQueued() {
        return ["CREATING", "WAITING_FOR_RESOURCES"].includes(this.state);
    }

    get isRunning() {
        return this.state === "ACTIVE" && (this.slices > 1 || this.nodes.some(({ state }) => state === "READY"));
    }

    get isLive() {
        return this.isQueued || this.state === "PROVISIONING" || this.isRunning;
    }

    resourceIn(stack) {
        return this.owners.findLast((owner) => owner.stack === stack)?.resource;
    }

    isWantedBy(stack) {
        const settings = stack.program[this.resourceIn(stack)];
        return settings !== undefined && asksFor(settings, this);
    }

    toString() {
        return `${this.zone}/${this.id}`;
    }
}

export class Ledger {
    /** Every request that there has been, by name and `createTime`. */
    all = new Map();
    /** By name: who sent the last create. */
    origins = new Map();
    /** By name: the `answer` to the last create. */
    answers = new Map();

    constructor(emulator, stacks, behaviour) {
        Object.assign(this, { emulator, stacks, behaviour });
    }

    /** The requests that exist, brought up to date. */
    requests() {
        const nodes = this.emulator.nodes(WHOLE).sort((a, b) => a.name.localeCompare(b.name));
        return this.emulator.queuedResources(WHOLE).map((held) => {
            const key = `${held.name} ${held.createTime}`;
            if (!this.all.has(key)) this.all.set(key, new Request(held, this.origins.get(held.name)()));
            const request = this.all.get(key);
            Object.assign(request, { state: held.state.state, existedMs: Date.now() });
            request.nodes = nodes.filter(
                (node) => zoneOf(node.name) === request.zone && idOf(node.queuedResource) === request.id,
            );
            this.followLabels(request);
            return request;
        });
    }

    find(name) {
        return this.requests().find((request) => request.name === name);
    }

    /** Comes just before a create. With no stack, it is a stranger's. */
    noteCreate(name, { stack, body, run, labelled }) {
        this.requests();
        if (!stack) return void this.origins.set(name, () => ({ labelled }));
        const { resource } = tokensOf(stack).find(({ token }) => token === tokenIn(body.tpu.nodeSpec[0].node.labels));
        const settings = { ...stack.program[resource] };
        const idWasChosen = chosenId(settings) !== undefined;
        const answer = {};
        this.answers.set(name, answer);
        this.origins.set(name, () => ({
            answer,
            owners: [{ stack, resource }],
            maker: stack,
            madeFor: resource,
            settings,
            idWasChosen,
            run,
        }));
        return resource;
    }

    /** A stack that has put its label on a node has taken the request from all others. */
    followLabels(request) {
        for (const stack of request.adopters) {
            const labels = request.nodes.map((node) => tokenIn(node.labels));
            const taken = tokensOf(stack).find(({ token }) => labels.includes(token));
            if (taken && request.maker !== stack && taken.resource !== request.madeFor)
                request.owners = [{ stack, resource: taken.resource }];
        }
    }

    /** Comes before each call of an `up`, which may take over whatever has the name that it adopts. */
    noteAdopter(stack) {
        const adopting = Object.values(stack.program).filter(({ adopts }) => adopts);
        for (const request of adopting.length > 0 ? this.requests() : []) {
            if (adopting.some((settings) => asksFor(settings, request))) request.adopters.add(stack);
        }
    }

    /** Comes after an `up`. Until its label is on a node, an adopting stack shares the request with the one before. */
    noteAdoptions(stack) {
        for (const request of this.requests().filter((each) => each.adopters.has(stack) && !each.resourceIn(stack))) {
            const [resource] = resourcesNaming(stack, request.name).filter((name) => stack.program[name]?.adopts);
            const { createTime } = stack.outputs(resource) ?? {};
            // Where the request shows no time, the outputs have its node's, which is later.
            const isAnEarlierOne = createTime && Date.parse(createTime) < Date.parse(request.createTime);
            if (resource && !isAnEarlierOne) request.owners.push({ stack, resource });
        }
    }

    /** Comes before `pulumi state move`. What a killed run left goes with the claim. */
    noteMove(resource, from, to, withClaim) {
        this.requests();
        // The state may name a request that is gone.
        for (const request of [...this.all.values()].filter((each) => each.resourceIn(from) === resource)) {
            if (!withClaim && !resourcesNaming(from, request.name).includes(resource)) continue;
            request.owners = request.owners.map((owner) => (owner.stack === from ? { stack: to, resource } : owner));
            request.moved = true;
        }
    }

    isInAState(request) {
        const stacks = request.owners.map(({ stack }) => stack);
        if (request.maker && this.passesForOwn(request, request.maker)) stacks.push(request.maker);
        return stacks.some((stack) => resourcesNaming(stack, request.name).length > 0);
    }

    shownNodes({ nodes }) {
        return nodes.filter(({ state }) => state !== "CREATING" || this.behaviour.showCreatingNodes);
    }

    /** A killed run left it, and its choice has since moved in the list of fallbacks. */
    hasLostItsTurn(request, stack) {
        const settings = stack.program[request.resourceIn(stack)];
        return settings && !this.isInAState(request) && !isInItsPlace(settings, request);
    }

    /** Whether a reply would show the label of the request's present owner, or that it has none. */
    showsLabel(request) {
        const { echoLabels, nodeShowsLabels, updateShowsInRequest } = this.behaviour;
        const relabelled = request.owners.length > 0 && !request.resourceIn(request.maker);
        return (
            (nodeShowsLabels && this.shownNodes(request).length > 0) ||
            (echoLabels && (!relabelled || updateShowsInRequest))
        );
    }

    noteReply({ method, name, params }, { status }) {
        if (method === "createQueuedResource" && status >= 400 && status < 500)
            this.answers.get(`${name}/queuedResources/${params.queuedResourceId}`).isRefusal = true;
    }

    /** Whether the request may pass for an earlier one of its name: the three cases that `docs/promises.md` states. */
    looksLikeOwn(request, stack) {
        const own = [...this.all.values()].findLast(
            (other) =>
                other.name === request.name &&
                (other.resourceIn(stack) || other.adopters.has(stack) || (other.maker === stack && !other.moved)),
        );
        if (!own || own === request) return false;
        const { echoLabels, echoCreateTime } = this.behaviour;
        const isPrompt = Date.parse(request.createTime) - Date.parse(own.createTime) <= 5000;
        const tookTheIdAtOnce = own.maker === stack && isPrompt && !(echoLabels && request.labels);
        const hasGeneratedId = !own.idWasChosen && (own.maker === stack || own.moved) && !this.showsLabel(request);
        const isFormerOwners = own.maker !== stack && !!request.maker && echoCreateTime !== "always";
        return tookTheIdAtOnce || hasGeneratedId || isFormerOwners;
    }

    /** Whether nothing could show the stack that the request is not its own. An adoption leaves no trace but a label. */
    passesForOwn(request, stack) {
        const wasOwn = request.maker === stack && !request.moved;
        return (wasOwn && !this.showsLabel(request)) || this.looksLikeOwn(request, stack);
    }

    /** Whether an earlier request of its name was adopted. */
    followsAdopted(request) {
        return [...this.all.values()].some(
            (other) => other !== request && other.name === request.name && other.adopters.size > 0,
        );
    }

    /** Neither its id nor a label says whose it is. */
    isUnmarked(request) {
        // A reply that shows no label may have left it out.
        if (request.labelled === false && !request.nodes.some(({ labels }) => labels?.[LABEL])) return true;
        // An adopted request gets its label by a patch of its nodes, and until then only its `createTime` marks it.
        const isUnpatched = !request.maker && request.adopters.size > 0 && !request.patchedMs;
        if (isUnpatched && this.behaviour.echoCreateTime !== "always") return true;
        // So without `createTime`, nothing tells a stranger's request from an adopted one whose name it has taken.
        if (!request.maker && this.followsAdopted(request) && this.behaviour.echoCreateTime !== "always") return true;
        // To the stack that adopts a request, a generated id is an id like any other.
        const isAdopted = request.adopters.size > 0 && this.behaviour.echoCreateTime !== "always";
        return (request.idWasChosen || request.moved || isAdopted) && !this.showsLabel(request);
    }

    /** It bears no mark, and all that the stack knows says that it is someone else's. */
    passesForOthers(request) {
        return this.isUnmarked(request) && (request.answer.isRefusal || request.isHalfAdopted);
    }

    /** When it reached the state, if it ever did. */
    grantedMs({ name, createTime }, state = "ACTIVE") {
        return this.emulator
            .transitions()
            .find((change) => change.name === name && change.createTime === createTime && change.state === state)
            ?.timeMs;
    }

    /** The other requests, past and present, of the same resource of a stack, and those that look like them. */
    siblingsOf(request, stack) {
        const resource = request.resourceIn(stack);
        const own = [...this.all.values()].filter(
            (other) =>
                other.resourceIn(stack) === resource ||
                (other.maker === stack && other.madeFor === resource && this.passesForOwn(other, stack)),
        );
        const standsIn = (other) => own.some(({ name }) => name === other.name) && this.looksLikeOwn(other, stack);
        return [...this.all.values()].filter((other) => other !== request && (own.includes(other) || standsIn(other)));
    }
}
