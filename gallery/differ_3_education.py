"""Students' first component and their grades.

The grades were not among the features. The first component, of activity and background alone,
still puts the three classes in order. Data: Amrieh, Hamtini and Aljarah (2016), CC BY-SA 4.0.
"""

from hdgram import datasets, hd

chart = (
    hd(datasets.education())
    .normalize()
    .onehot()
    .reduce(dims=1)
    .xy("Class", "dim1", order=["L", "M", "H"])
    .swarm()
    .color("Class")
    .style(
        "Students' activity and background, by grade",
        x_title="Grade: low, middle or high",
        legend=False,
    )
)

if __name__ == "__main__":
    chart.show()
