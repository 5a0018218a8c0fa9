// SPDX-License-Identifier: GPL-2.0-or-later
// Two threads write neighbouring fields of one object, from compiled code.
public class Turnstile {
    volatile int entered;
    volatile int left;

    void enter() {
        for (int i = 0; i < 10000; i++) {
            entered++;
        }
    }

    void leave() {
        for (int i = 0; i < 10000; i++) {
            left++;
        }
    }

    public static void main(String[] arguments) throws InterruptedException {
        long end = System.nanoTime() + 1_000_000_000L;
        // Several in turn, since the two fields of one may happen to straddle a line.
        Turnstile[] gates = {new Turnstile(), new Turnstile(), new Turnstile()};
        Thread other = new Thread(() -> {
            for (long now; (now = System.nanoTime()) < end; ) {
                gates[(int) ((end - now) / 350_000_000L)].leave();
            }
        });
        other.start();
        for (long now; (now = System.nanoTime()) < end; ) {
            gates[(int) ((end - now) / 350_000_000L)].enter();
        }
        other.join();
    }
}
