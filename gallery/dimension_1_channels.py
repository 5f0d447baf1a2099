"""One factor per ECG channel.

Each diamond stands for a channel's continuous features; click one to see them. On the right are
the patients on two components of channel V2, and below, that channel's PCA under three
scalings. Data: Guvenir and others (1998), CC BY 4.0.
"""

from hdgram import datasets, hd

diagnosis = "CASE WHEN class = '1' THEN 'normal' ELSE 'arrhythmia' END"
filled = (
    hd(datasets.arrhythmia(), feature_info=datasets.arrhythmia_info())
    .impute("mean")
    .with_columns(diagnosis=diagnosis)
)
prepared = filled.normalize("auto")
continuous = prepared.dimensions().filter("kind = 'continuous' AND channel <> 'general'")
channels = prepared.factors("channel", only=continuous).dimensions().xy("unique", "outliers")
patients = (
    prepared.factors("channel", dims=2, only=continuous).xy("V2_1", "V2_2").color("diagnosis")
)

v2 = hd(datasets.arrhythmia(), continuous.filter("channel = 'V2'")).with_columns(
    diagnosis=diagnosis
)
chart = (
    (channels | patients) & v2.normalize(["unit", "zscore", "robust"]).color("diagnosis")
).style("Twelve channels of 452 electrocardiograms")

if __name__ == "__main__":
    chart.show()
