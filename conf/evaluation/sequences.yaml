_target_: catdiff.evaluation.sequences.SequenceEvaluation
