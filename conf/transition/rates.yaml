_target_: catdiff.diffusion.rates.from_rates
rates: null # a list of rows, or a CSV file of them
