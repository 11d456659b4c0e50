// How a packet's id is known in a message: a ULID, or a broker record's, which begins with R.

export const PACKET_ID = /\b([0-7R][0-9A-HJKMNP-TV-Z]{25})\b/;
