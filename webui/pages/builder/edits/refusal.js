// Why an edit cannot be made, in words for the person who tried it.

export class Refusal extends Error {}
