import { malformed, Refusal } from "./refusal";

export const LIMITS = {
    bodyBytes: 8 * 1024 * 1024,
    metadataValueBytes: 256 * 1024,
    metadataBytes: 512 * 1024,
    guestAttributeBytes: 256 * 1024,
    labels: 64,
    tags: 64,
    slices: 256,
    descriptionLength: 512,
    flexStartMs: 7 * 24 * 3_600_000,
    /** Some 3,000 years, so that the end of any duration is still a valid timestamp. */
    durationMs: 1e14,
};

export const bodyTooLarge = (): Refusal =>
    malformed(`Request payload size exceeds the limit: ${LIMITS.bodyBytes} bytes.`);
