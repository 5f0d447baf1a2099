"""A million points.

Past 20,000 rows, points become pixels under vector axes. Every row counts, and colours mix
where clusters overlap.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.blobs(6, 4, 1_000_000)).color("blob").style("Six simulated clusters", theme="dark")
)

if __name__ == "__main__":
    chart.show()
