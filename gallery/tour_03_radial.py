"""How much does bill length matter?

From the view that parts the species best, bill length is turned out and back in. Without it,
Adélies and chinstraps merge.
"""

from hdgram import datasets, hd

penguins = hd(datasets.penguins()).normalize().color("species")
best = penguins.reduce("pursuit", index="lda").fit().loadings.drop("dimension").to_numpy()
chart = penguins.tour("radial", variable="bill_length_mm", start=best.round(2)).style(
    "Penguins with and without bill length"
)

if __name__ == "__main__":
    chart.show()
