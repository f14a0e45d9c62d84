_target_: catdiff.diffusion.rates.gaussian
width: 1.0 # of one jump, in classes
