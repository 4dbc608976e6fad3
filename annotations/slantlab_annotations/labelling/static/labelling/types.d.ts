export interface Span { start: number; end: number }
export interface Relation { source: number; target: number; family: string; type: string; score?: number }
export interface Graph { events: Span[]; relations: Relation[] }
export interface Prediction extends Graph {
  bias: number[];
  threshold: number;
  leaning: Record<string, number> | null;
  leaning_note: string | null;
}
export interface Annotation extends Graph {
  bias: (boolean | null)[];
  untouched: number[];
  rejected_events: Span[];
  leaning: string | null;
  seconds: number | null;
}

export interface Work {
  text: string;
  sentences: Span[];
  leaning_labels: string[];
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
