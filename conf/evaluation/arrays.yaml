_target_: catdiff.evaluation.arrays.ArrayEvaluation
