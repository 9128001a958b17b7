import groupBy from "lodash/groupBy";
import sortBy from "lodash/sortBy";
import sumBy from "lodash/sumBy";
import { readConfig } from "../../client/config";
import { describeProject, type ListedRequest as Row } from "../../provider/request/report/describe";
import { Inspector } from "../../provider/request/report/inspect";
import * as values from "../../schema/values";
import { printable } from "../../system/printable";
import { timeSince, toJson, toTable, type Columns } from "../status/output";
import { parseOption, scopeOf } from "../scope";

export interface ListOptions {
    project?: string;
    zone?: string;
    json?: boolean;
}

const DEAD = "dead, holding quota";

/** The lines of the totals, in order. A state that is not here counts as "other". */
const GROUPS: Record<string, string[]> = {
    active: ["ACTIVE"],
    waiting: ["CREATING", "ACCEPTED", "WAITING_FOR_RESOURCES", "PROVISIONING"],
    ending: ["SUSPENDING", "DELETING"],
    [DEAD]: ["FAILED", "SUSPENDED"],
    other: [],
};

const groupOf = ({ state }: Row): string => Object.keys(GROUPS).find((key) => GROUPS[key]?.includes(state)) ?? "other";

const COLUMNS: Columns<Row> = {
    ID: (row) => row.id,
    ZONE: (row) => row.zone,
    STATE: (row) => row.state,
    TYPE: (row) => row.acceleratorType,
    TIER: (row) => row.tier,
    CHIPS: (row) => row.chips,
    AGE: (row) => timeSince(row.createTime),
    STACK: ({ pulumiProject, stack }) => (pulumiProject && stack ? `${pulumiProject}/${stack}` : stack),
    NOTE: (row) => (groupOf(row) === DEAD ? "holds quota" : ""),
};

const counted = (count: number, noun: string): string => `${count} ${noun}${count === 1 ? "" : "s"}`;
const totalOf = (rows: Row[]): string => `${counted(rows.length, "request")}, ${counted(sumBy(rows, "chips"), "chip")}`;

function textOf(rows: Row[], project: string, where: string): string {
    if (rows.length === 0) return `Project ${project} has no queued resources${where}.`;
    const groups = groupBy(rows, groupOf);
    const totals = Object.keys(GROUPS).flatMap((key) => (groups[key] ? `  ${key}: ${totalOf(groups[key])}` : []));
    const advice = groups[DEAD]
        ? [
              "A dead request holds quota until it is deleted, by its stack's next `pulumi up` or `pulumi destroy`, or with:",
              `  gcloud compute tpus queued-resources delete ID --zone ZONE --project ${project} --force`,
          ]
        : [];
    return [toTable(COLUMNS, rows), "", `Project ${project}${where}: ${totalOf(rows)}`, ...totals, ...advice].join(
        "\n",
    );
}

const zoneOf = (given = "-"): string => (given.trim() === "-" ? "-" : parseOption(values.zone, "--zone", given));

/** Gives the exit code. A list that lacks a zone may lack a TPU that is billed. */
export async function runList(options: ListOptions): Promise<number> {
    const zone = zoneOf(options.zone);
    const { project, identity } = await scopeOf(["project"], options);
    const api = new Inspector(readConfig()).apiFor(identity);
    const { requests, unreachable } = await describeProject(api, project, zone).catch((cause: Error) => {
        throw new Error(printable(cause.message), { cause });
    });
    const rows = sortBy(requests, "zone", "id");
    const where = zone !== "-" ? ` in ${zone}` : unreachable.length > 0 ? " in the zones that answered" : "";
    console.log(options.json ? toJson(rows) : textOf(rows, project, where));
    if (unreachable.length === 0) return 0;
    console.error(printable(`error: These zones did not answer, and are left out: ${unreachable.join(", ")}.`));
    return 1;
}
