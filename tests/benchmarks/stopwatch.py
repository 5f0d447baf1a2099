"""Time calls in a process that can be stopped, and that shares the tables made so far."""

import multiprocessing


class Stopwatch:
    """`ready(*call)` is not timed, and returns the function that is, which returns its seconds."""

    def __init__(self, ready):
        self._ready, self._process = ready, None

    def seconds(self, patience, *call):
        """None if the call was stopped, or died, as it does when memory runs out."""
        if self._process is None:
            context = multiprocessing.get_context("fork")
            self._pipe, other = context.Pipe()
            self._process = context.Process(target=self._serve, args=(other,))
            self._process.start()
            other.close()
        self._pipe.send(call)
        try:
            self._pipe.recv()
            if self._pipe.poll(patience):
                return self._pipe.recv()
        except EOFError:
            pass
        return self.stop()

    def stop(self):
        if self._process is not None:
            self._process.kill()
            self._process.join()
            self._process = None

    def _serve(self, pipe):
        while True:
            timer = self._ready(*pipe.recv())
            pipe.send("ready")
            pipe.send(timer())
