# clubSandwich's CR2 variances, for values that the test can make again. Run from the project's root:
#   Rscript tests/reference/sandwich.R
suppressMessages(library(clubSandwich))
i <- 1:18
subject <- factor((i - 1) %/% 3)
time <- factor((i - 1) %% 3)
group <- 1 * (i <= 6)
age <- exp(sin(i * i))
cr2 <- function(fit, cluster, name) vcovCR(fit, cluster, "CR2", inverse_var = TRUE)[name, name]
rows <- lapply(1:5, function(gene) {
  y <- sin(gene * i^2) * (1 + group)
  data.frame(
    covariate = cr2(lm(y ~ group + age, weights = 1 + i %% 4), i, "age"),
    subjects = cr2(lm(y ~ 0 + subject + time + I(group * (time == 1)) + I(group * (time == 2))), subject, 10)
  )
})
write.csv(do.call(rbind, rows), "tests/reference/sandwich.csv", row.names = FALSE)
