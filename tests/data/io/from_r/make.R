# Writes the made-up tables in this folder, so that the tests need no R. Run it from here.
library(Matrix)
frame <- data.frame(
  size = c(1.5, NA, 3), count = c(1L, 2L, NA), ok = c(TRUE, NA, FALSE), name = c("Zoë", NA, "NA"),
  dose = factor(c("low", "high", NA), c("low", "high")), day = as.Date("2024-01-31") + c(0, 1, NA),
  at = as.POSIXct("2024-01-31 12:00", tz = "Europe/Paris") + 0:2,
  wait = as.difftime(c(1, 2, 3), units = "mins"), row.names = c("a", "b", "c")
)
saveRDS(frame, "frame.rds")
saveRDS(tibble::as_tibble(frame), "tibble.rds", compress = "xz", version = 2)
counts <- matrix(c(0, 2, 0, 1, 0, 5), 3, dimnames = list(c("g1", "g2", "g3"), c("s1", "s2")))
sparse <- as(counts, "CsparseMatrix")
triplets <- as(sparse, "TsparseMatrix")
symmetric <- forceSymmetric(Matrix(c(1, 0, 2, 0, 0, 3, 2, 3, 4), 3, sparse = TRUE))
apart <- dist(rbind(p = c(0, 0), q = c(3, 4), r = c(6, 8), s = c(0, 8)))
spectra <- data.frame(octane = c(85.5, 88), NIR = I(matrix(1:8 / 10, 2)))
nested <- list(inner = list(counts = counts), helper = function(x) stop("never run"))
save(counts, sparse, triplets, symmetric, apart, spectra, nested, file = "many.RData", compress = "bzip2")
saveRDS(structure(list(k = 1), class = "model"), "model.rds")
rating <- function(x) haven::labelled_spss(x, c(low = 1, high = 3, Refused = 8), na_values = 9)
saveRDS(tibble::tibble(
  sex = haven::labelled(c(2, 1, 2), c(male = 1, female = 2), "Sex"),
  p = rating(c(1, 9, 3)), q = rating(c(8, 2, 3)), r = rating(c(1, 2, 3)), s = rating(c(3, 2, 1))
), "labelled.rds")
haven::write_sas(data.frame(a = c(1.5, NA), b = c("x", "y")), "table.sas7bdat")
awkward <- data.frame(rank = 4:1, size = c(1.5, 2, 3, 5), row.names = c(1017L, 2044L, 3090L, 4001L))
awkward$at <- strptime(c("2024-01-31 12:00:30", "2024-02-01 00:00:00", NA, "1999-12-31 23:59:59"), "%F %T", "UTC")
awkward$parts <- list(1, 2:3, "a", NULL)
saveRDS(awkward, "awkward.rds", compress = "zstd")
