_target_: catdiff.diffusion.losses.HybridLoss
kl_weight: 1.0
ce_weight: 1.0
low_noise_power: 0.0
label_dropout: 0.1
