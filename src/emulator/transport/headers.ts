import { Call } from "../types";

export type RecordedHeaders = Pick<Call, "authorization" | "userProject" | "requestParams">;

export const recordedHeaders = (header: (name: string) => string | undefined): RecordedHeaders => ({
    authorization: header("authorization"),
    userProject: header("x-goog-user-project"),
    requestParams: header("x-goog-request-params"),
});
