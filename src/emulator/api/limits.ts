import { malformed, Refusal } from "./refusal";

export const LIMITS = {
    bodyBytes: 8 * 1024 * 1024,
    metadataValueBytes: 256 * 1024,
    metadataBytes: 512 * 1024,
    labels: 64,
    tags: 64,
    slices: 256,
    descriptionLength: 512,
    flexStartMs: 7 * 24 * 3_600_000,
};

export const bodyTooLarge = (): Refusal =>
    malformed(`Request payload size exceeds the limit: ${LIMITS.bodyBytes} bytes.`);
