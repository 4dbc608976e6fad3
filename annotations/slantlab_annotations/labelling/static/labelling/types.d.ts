export interface Span { start: number; end: number }
export interface Relation { source: number; target: number; family: string; type: string; score?: number }
export interface Graph { events: Span[]; relations: Relation[] }
export interface Prediction extends Graph { bias: number[]; threshold: number }
export interface Annotation extends Graph {
  bias: (boolean | null)[];
  untouched: number[];
  rejected_events: Span[];
  seconds: number | null;
}

export interface Work {
  text: string;
  sentences: Span[];
  prediction: Prediction | null;
  annotation: Annotation | null;
  revision: number;
}

export type RelationTypes = Record<string, { family: string; inverse: string }>;

/** One family's relation between two events, read from the earlier to the later. */
export interface Edge {
  source: number;
  target: number;
  family: string;
  suggested?: string;
  score?: number;
  decided?: string;
}
