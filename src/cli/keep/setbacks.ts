/** The failed steps of one TPU, by subject. They only space the tries out, so a restart of `keep` may lose them. */
import type { Announcer } from "./announcer";
import type { Subject } from "./next";
import { setbackAfter, type Setback } from "./retries";

const NOT_DESTROYED = "The TPU is not destroyed, and may still be billed. Run `pulumi destroy`. ";

export class Setbacks {
    private readonly bySubject = new Map<Subject, Setback>();

    constructor(
        private readonly announcer: Announcer,
        private readonly pollScale: number,
    ) {}

    add(subject: Subject, error: Error, mayGiveUp = true): void {
        const setback = setbackAfter(this.bySubject.get(subject), error, this.pollScale, mayGiveUp);
        this.bySubject.set(subject, setback);
        this.announcer.setback(setback, subject === "destroy" ? NOT_DESTROYED : "");
    }

    clear(...subjects: Subject[]): void {
        for (const subject of subjects) this.bySubject.delete(subject);
    }

    get held(): Subject[] {
        return [...this.bySubject].filter(([, { retryMs }]) => Date.now() < retryMs).map(([subject]) => subject);
    }

    get nextTryMs(): number {
        return Math.min(...[...this.bySubject.values()].map(({ retryMs }) => retryMs).filter((ms) => ms > Date.now()));
    }

    hasGivenUp(...subjects: Subject[]): boolean {
        return subjects.some((subject) => this.bySubject.get(subject)?.retryMs === Infinity);
    }

    unexplainedFailures(subject: Subject): number {
        return this.bySubject.get(subject)?.unexplainedFailures ?? 0;
    }
}
