import java.util.PriorityQueue

@JvmInline
value class Minutes(val count: Int) : Comparable<Minutes> {
    operator fun plus(other: Minutes) = Minutes(count + other.count)
    override fun compareTo(other: Minutes) = count.compareTo(other.count)
    override fun toString() = "${count / 60}h${(count % 60).toString().padStart(2, '0')}"
}

data class Leg<out Place>(val from: Place, val to: Place, val time: Minutes)

sealed interface Answer<out Place> {
    data class Found<Place>(val path: List<Place>, val time: Minutes) : Answer<Place>
    data object Unreachable : Answer<Nothing>
}

class Network<Place : Any>(build: Network<Place>.() -> Unit) {
    private val legs = mutableListOf<Leg<Place>>()
    private val leaving by lazy { legs.groupBy(Leg<Place>::from) }

    init { build() }

    infix fun Pair<Place, Place>.takes(minutes: Int) { legs += Leg(first, second, Minutes(minutes)) }

    fun nearestFirst(start: Place): Sequence<Answer.Found<Place>> = sequence {
        val seen = hashSetOf<Place>()
        val queue = PriorityQueue(compareBy<Answer.Found<Place>> { it.time }.thenBy { it.path.toString() })
        queue += Answer.Found(listOf(start), Minutes(0))
        while (true) {
            val best = queue.poll() ?: break
            if (!seen.add(best.path.last())) continue
            yield(best)
            leaving[best.path.last()].orEmpty().mapTo(queue) { (_, to, time) -> best.copy(best.path + to, best.time + time) }
        }
    }

    fun route(start: Place, end: Place): Answer<Place> = nearestFirst(start).find { it.path.last() == end } ?: Answer.Unreachable
}

inline fun <reified T> describe(answer: Answer<T>) = when (answer) {
    is Answer.Found -> "${answer.path.size} stops of type ${T::class.simpleName} in ${answer.time}: ${answer.path.takeLast(4)}"
    Answer.Unreachable -> "no way"
}

fun main() {
    val network = Network<Int> {
        for (place in 0 until 3000) listOf(1, 7, 31).forEach { step -> (place to (place * 3 + step) % 3000) takes (place * step % 50 + 1) }
    }
    listOf(1, 1234, 2999, -5).map { describe(network.route(0, it)) }.forEach(::println)
    println(network.nearestFirst(0).windowed(2).maxOf { (a, b) -> b.time.count - a.time.count })
}
