"""Two presidents, day by day.

Each point is one author's day, as the mean of 20 topics. The authors barely overlap. The script
also finds the top topics, and the most typical tweet, of the day after the 2016 election. Data:
FiveThirtyEight, CC BY 4.0.
"""

import numpy as np

from hdgram import datasets, hd

topics = hd(datasets.tweets()).vectorize("text", "nmf", dims=20).normalize("sum", over="rows")
days = topics.aggregate(["author", "date"])
chart = (
    days.reduce("tsne")
    .color("author")
    .tooltip("date", "n")
    .style("What two presidents tweeted about, day by day")
)

chosen = "author = 'realDonaldTrump' AND date = DATE '2016-11-09'"
top_topics = days.filter(chosen).unpivot().collect().top_k(3, by="value")["dimension"]
tweets = topics.filter(chosen)
distances = np.linalg.norm(tweets.to_numpy() - days.filter(chosen).to_numpy(), axis=1)
typical_tweet = tweets.collect()["text"][int(np.nanargmin(distances))]

if __name__ == "__main__":
    chart.show()
