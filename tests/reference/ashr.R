# Writes ashr's answers for some simulated estimates to ashr.csv. Run from this folder: Rscript ashr.R
set.seed(1)
n <- 1000
se <- signif(exp(rnorm(n, -1.5, 0.5)), 6)
b <- signif(rnorm(n, 0, sample(c(0, 0.3, 2), n, TRUE, c(0.6, 0.3, 0.1))) + rnorm(n, 0, se), 6)
smallest <- unname(quantile(se, 0.1)) / 2
grid <- smallest * 2^(0:ceiling(log2(max(abs(b)) / smallest)))
same <- ashr::ash(b, se, mixcompdist = "normal", mixsd = grid, control = list(convtol.sqp = 1e-12))$result
usual <- ashr::ash(b, se)$result
answers <- data.frame(b, se, mean = same$PosteriorMean, lfsr = same$lfsr, usual_mean = usual$PosteriorMean, usual_lfsr = usual$lfsr)
write.csv(signif(answers, 6), "ashr.csv", row.names = FALSE)
