_target_: catdiff.models.transformer.TransformerDenoiser
blocks: 4
width: 128
heads: 4
