export interface Span { start: number; end: number }
export interface BiasedSpan extends Span { type?: string; target?: string; polarity?: string }
export interface Reason extends Span { type: string; polarity: string; target: Span | null }
export interface Relation { source: number; target: number; family: string; type: string; score?: number }
export interface Graph { events: Span[]; relations: Relation[] }
export interface Prediction extends Graph {
  bias: number[];
  threshold: number;
  source?: string;
  note?: string;
  reasons: Reason[];
  phrases: Span[][];
  timeline: number[];
  key_relations: number[];
  leaning: Record<string, number> | null;
  leaning_note: string | null;
  answers: Record<string, any>;
}

export interface Option { name: string; definition?: string; examples?: string[]; formerly?: string[]; retired?: boolean }
export interface Variable {
  name: string;
  unit: string;
  kind: string;
  question: string;
  options?: Option[];
  asked_if?: Record<string, string[]>;
  credit?: string;
  formerly?: string[];
  retired?: boolean;
}
export interface Mark extends Span { value: string }
/** An answer for the article or for one sentence. */
export type Value = string | string[] | Mark[];
/** By variable: a value, or a list with a value or null for each sentence. */
export type Given = Record<string, any>;

/** As the API has them. */
export interface Decisions extends Graph {
  bias: (boolean | null)[];
  unsure: number[];
  not_content: number[];
  quoted: (boolean | null)[];
  biased_spans: BiasedSpan[];
  rejected_events: Span[];
  leaning: string | null;
  answers?: Given;
}
export interface Draft extends Decisions { seconds: number | null }

export type Answer = "biased" | "neutral" | "unsure" | "furniture";

/** As the page has them. Events go by "start-end", and edges by "earlier later family". */
export interface Labels {
  answers: (Answer | null)[];
  quoted: (boolean | null)[];
  spans: BiasedSpan[];
  events: Record<string, boolean>;
  edges: Record<string, string>;
  given: Given;
  leaning: string | null;
}

export interface Saved {
  state: string;
  revision: number;
  submitted_revision: number | null;
  feedback: { bias: (boolean | null)[]; leaning: string | null; answers: Given } | null;
}

export interface Submission { draft: Draft; conditions: { accept_suggestions: boolean | string[]; guidelines: number } }

/** A copy that release 0.1 left in the browser has only its draft, revision and writer. */
export interface Kept { draft: Draft; revision: number; writer: string; submission?: Submission | null; sentences?: Span[]; time?: number }

export interface Work extends Saved {
  id: number;
  title: string;
  text: string;
  source: string | null;
  language: string;
  direction: string;
  silence: string;
  sentences: Span[];
  not_content: number[];
  quoted: boolean[];
  variables: Variable[];
  owed: string[];
  ask_bias: boolean;
  leaning_labels: string[];
  ask_details: boolean;
  graph_review: boolean;
  guidelines: number;
  why: string;
  prediction: Prediction | null;
  suggested_answers: Given;
  doubtful: number[];
  edges_to_check: number[];
  draft: Draft | null;
  accepted_for: string[];
  seen_elsewhere: boolean;
  writer: string;
  sequence: number;
  unread: number;
}

/** One family's relation between two events, read from the earlier to the later. */
export interface Edge {
  source: string;
  target: string;
  family: string;
  type: string;
  score: number;
  suggested?: string;
  /** Whether it is one of the few that are shown first. */
  isKey?: boolean;
  decided?: string;
}

/** An edge as it is listed: read from `near`, and standing for the others between the same two clusters. */
export interface Row { near: string; far: string; type: string; edges: Edge[] }

export interface Pick<T> { words: string; hint: string; value: T }
