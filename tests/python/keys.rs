//! Keys land in the same partition on every Python.

use crate::support::script;

#[test]
fn our_own_hashes_are_those_of_64_bit_cpython_3_11() {
    let body = "
import random, sys
from _rddlab.common.hashing import _number_hash, _set_hash, _text_hash, _tuple_hash
print([_text_hash(text) for text in ('', 'abc', 'é', '日本')], [_number_hash(n) for n in (-1, 2**61, 0.5)])
if (sys.hash_info.algorithm, sys.hash_info.width) == ('siphash13', 64):
    for _ in range(2000):
        top = random.choice([127, 255, 0xFFFF, 0x10FFFF])
        text = ''.join(chr(random.randint(0, top)) for _ in range(random.randrange(20)))
        numbers = [random.randint(-2**70, 2**70), random.uniform(-1e9, 1e9)]
        assert _text_hash(text) == hash(text) and all(_number_hash(n) == hash(n) for n in numbers)
        key = (text, *numbers)
        assert (_tuple_hash(list(map(hash, key))), _set_hash(list(map(hash, key)))) == (hash(key), hash(frozenset(key)))
";
    let texts = "[0, -4594863902769663758, 6047309291227476195, 6243316497235261705]";
    assert_eq!(script(body).output(), format!("{texts} [-2, 1, 1152921504606846976]\n"));
}

#[test]
fn random_programs_give_what_plain_python_gives() {
    let body = "
import random
from collections import Counter
def by_key(pairs):
    return {key: [value for other, value in pairs if other == key] for key, _ in pairs}
def joined(left, right):
    return [(key, one + other) for key, one in left for twin, other in right if key == twin]
OPERATORS = [
    (lambda a, b, n: a.reduceByKey(max, n), lambda a, b: [(key, max(values)) for key, values in by_key(a).items()]),
    (lambda a, b, n: a.groupByKey(n).mapValues(sum), lambda a, b: [(key, sum(values)) for key, values in by_key(a).items()]),
    (lambda a, b, n: a.join(b, n).mapValues(sum).distinct(n), lambda a, b: list(set(joined(a, b)))),
    (lambda a, b, n: a.subtract(b, n), lambda a, b: [pair for pair in a if pair not in b]),
    (lambda a, b, n: a.intersection(b), lambda a, b: list(set(a) & set(b))),
    (lambda a, b, n: a.union(b), lambda a, b: a + b),
    (lambda a, b, n: a.partitionBy(n).cache(), lambda a, b: a),
    (lambda a, b, n: a.coalesce(n, n > 2), lambda a, b: a),
    (lambda a, b, n: a.map(lambda pair: (pair[1] % 3, pair[1])), lambda a, b: [(value % 3, value) for _, value in a]),
]
KEYS = [None, 1, 2, -7.5, 'a', 'é', (1, None), frozenset([None, 2])]
for program in range(12):
    plain = [[(random.choice(KEYS), random.randrange(5)) for _ in range(15)] for _ in range(2)]
    made = [(sc.parallelize(pairs, random.randint(1, 4)), pairs) for pairs in plain]
    for _ in range(6):
        (spark, python), (a, b) = random.choice(OPERATORS), random.choices(made[-3:], k=2)
        made.append((spark(a[0], b[0], random.randint(2, 3)), python(a[1], b[1])))
    print(Counter(made[-1][0].collect()) == Counter(made[-1][1]))
";
    assert_eq!(script(body).output(), "True\n".repeat(12));
}
