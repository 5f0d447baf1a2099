"""Patients beside their features.

Brush some patients on the left. Lines on the right show how each feature's mean and spread
differ for them. Data: Guvenir and others (1998), CC BY 4.0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.arrhythmia())
    .impute("mean")
    .normalize("unit")
    .dual()
    .style("452 electrocardiograms and their 279 features")
)

if __name__ == "__main__":
    chart.show()
