"""The entries and qualifiers of `vocabulary` in other languages. An underscore is a space.

The commonest fields have the languages that the pager knows; the others have about a dozen.
A word that English uses for something else is left out.
"""

TRANSLATIONS = """
title | titel überschrift bezeichnung titre nom intitulé libellé título nombre nome titolo títol
    naam namn navn rubrik tittel titill nafn heiti otsikko nimi pealkiri nosaukums pavadinimas tytuł
    nazwa název názov nadpis név megnevezés titlu nume denumire naslov naziv название заголовок
    наименование имя назва заглавие име наслов назив τίτλος όνομα başlık isim judul nama tajuk
    pamagat pangalan tiêu_đề tên عنوان العنوان اسم الاسم نام כותרת שם शीर्षक नाम শিরোনাম নাম ชื่อ หัวข้อ
    제목 이름 상품명 タイトル 名前 商品名 件名 标题 標題 名称 名稱
link | enlace lien collegamento ligação enllaç koppeling länk lenke linkki hlekkur saite nuoroda
    odkaz odnośnik hivatkozás legătură poveznica povezava ссылка посилання връзка σύνδεσμος bağlantı
    tautan pautan liên_kết رابط پیوند لینک קישור लिंक লিংক ลิงก์ 링크 リンク 链接 連結 网址
image | bild foto abbildung imagen imagem immagine imatge afbeelding billede bilde mynd kuva pilt
    attēls nuotrauka zdjęcie obrazek kép imagine slika изображение фото картинка зображення снимка
    слика εικόνα resim görsel gambar larawan hình_ảnh صورة تصویر عکس תמונה चित्र ছবি รูปภาพ 이미지
    사진 画像 写真 图片 圖片
price | preis kosten prix tarif precio preço prezzo preu prijs pris verð hinta hind cena kaina ár
    preț cijena цена стоимость ціна вартість τιμή fiyat fiyatı harga presyo giá سعر السعر قیمت מחיר
    कीमत मूल्य দাম মূল্য ราคา 가격 판매가 価格 値段 料金 价格 價格 售价 售價
old_price | streichpreis listenpreis pvpr adviesprijs ordinarie_pris førpris giá_gốc 정가 定価
    通常価格 原价 原價
discount | rabatt ersparnis remise réduction descuento ahorro desconto sconto descompte korting
    rabat afsláttur alennus allahindlus atlaide nuolaida zniżka sleva zľava kedvezmény reducere
    popust скидка знижка отстъпка попуст έκπτωση indirim diskon diskaun giảm_giá خصم تخفیف הנחה छूट
    ছাড় ส่วนลด 할인 割引 折扣
currency | währung devise moneda moeda valuta valuutta waluta měna pénznem валюта νόμισμα
    para_birimi mata_uang tiền_tệ العملة מטבע मुद्रा สกุลเงิน 통화 通貨 货币 貨幣
sku | artikelnummer art_nr artikel_nr bestellnummer referencia codice_articolo codice_prodotto
    código_do_produto código_de_producto varenummer vörunúmer tuotenumero tootekood artikuls
    prekės_kodas kod_produktu cikkszám cod_produs šifra артикул код_товара код_товару шифра κωδικός
    ürün_kodu stok_kodu kode_produk mã_sản_phẩm رمز_المنتج کد_محصول מקט รหัสสินค้า 상품코드 品番
    商品コード 商品番号 货号 貨號 商品编号
brand | marke marca merk märke varumärke mærke merke vörumerki merkki tuotemerkki kaubamärk zīmols
    prekės_ženklas marka značka znamka бренд марка μάρκα merek jenama tatak thương_hiệu الماركة برند
    מותג ब्रांड ব্র্যান্ড แบรนด์ ยี่ห้อ 브랜드 ブランド 品牌
manufacturer | hersteller fabricant fabricante produttore fabrikant tillverkare producent produsent
    valmistaja tootja ražotājs gamintojas výrobce výrobca gyártó producător proizvođač производитель
    виробник производител κατασκευαστής üretici produsen יצרן 제조사 メーカー 制造商
availability | verfügbarkeit lieferbarkeit lagerbestand disponibilité disponibilidad disponibilidade
    disponibilità disponible beschikbaarheid voorraad lagerstatus saatavuus saadavus pieejamība
    dostępność dostupnost elérhetőség készlet disponibilitate stoc zaloga наличие наявність
    наличност διαθεσιμότητα stok ketersediaan tình_trạng التوفر موجودی זמינות उपलब्धता 재고 在庫 库存
    庫存
rating | bewertung sterne notation étoiles valoración calificación puntuación avaliação valutazione
    voto beoordeling waardering betyg bedømmelse vurdering einkunn arvosana hinnang vērtējums
    įvertinimas ocena hodnocení hodnotenie értékelés evaluare ocjena рейтинг оценка оцінка оцена
    βαθμολογία puan penilaian đánh_giá التقييم امتیاز דירוג रेटिंग রেটিং คะแนน 평점 評価 评分 評分
review_count | bewertungen rezensionen avis opiniones reseñas valoraciones avaliações recensioni
    beoordelingen recensioner anmeldelser arvostelut opinie recenze recenzii отзывы відгуки κριτικές
    değerlendirme ulasan ביקורות รีวิว 리뷰 レビュー 口コミ 评价
comments | kommentare commentaires comentarios commenti reacties kommentarer kommentit komentarze
    komentáře hozzászólás comentarii komentari комментарии коментарі σχόλια yorum yorumlar komentar
    bình_luận تعليقات نظرات תגובות ความคิดเห็น 댓글 コメント 评论 評論
author | autor autorin verfasser auteur autore autora författare forfatter höfundur kirjoittaja
    tekijä autors autorius szerző avtor автор аутор συγγραφέας yazar penulis pengarang may_akda
    tác_giả المؤلف الكاتب نویسنده مصنف מחבר מאת लेखक লেখক ผู้เขียน 저자 작성자 글쓴이 著者 投稿者 作者
date | datum fecha dato dagsetning päivämäärä kuupäev datums дата датум ημερομηνία tarih tarihi
    tanggal tarikh petsa ngày تاريخ التاريخ تاریخ תאריך तारीख दिनांक তারিখ วันที่ 날짜 일자 日付 日時
    日期 data
description | beschreibung descripción descrição descrizione descripció beschrijving omschrijving
    beskrivning beskrivelse lýsing kuvaus kirjeldus apraksts aprašymas opis popis leírás descriere
    описание опис περιγραφή açıklama deskripsi penerangan paglalarawan mô_tả وصف الوصف توضیحات تفصیل
    תיאור विवरण বিবরণ รายละเอียด 설명 説明 描述
summary | zusammenfassung résumé resumen resumo riassunto sommario samenvatting sammanfattning
    streszczenie аннотация özet ringkasan tóm_tắt ملخص 요약 概要 摘要 简介 簡介
text | inhalt texte contenu texto contenido conteúdo testo contenuto tekst inhoud treść текст metin
    içerik nội_dung 내용 본문 本文 内容 正文
category | kategorie catégorie rubrique categoría kategori flokkur kategoria luokka kategooria
    kategorija категория рубрика категорія категорија κατηγορία kategorya danh_mục الفئة التصنيف
    دسته زمرہ קטגוריה श्रेणी বিভাগ หมวดหมู่ 카테고리 분류 カテゴリ カテゴリー 分类 分類 类别
tags | schlagwörter stichworte mots_clés étiquettes etiquetas tagi теги метки etiketler 태그 タグ
    标签
location | ort standort lage lieu localisation ubicación lugar localização luogo località locatie
    plats sted sijainti lokalizacja miejsce místo место местоположение konum lokasi địa_điểm الموقع
    위치 장소 場所 勤務地 地点 位置
address | adresse anschrift dirección endereço morada indirizzo adres adress osoite адрес alamat
    địa_chỉ 주소 住所 所在地 地址
city | stadt ville ciudad cidade città stad plaats miasto město город şehir kota 도시 城市
country | pays país paese kraj страна ülke negara 국가 国家
postcode | plz postleitzahl cep code_postal código_postal kod_pocztowy индекс 郵便番号 邮编
phone | telefon téléphone teléfono telefone telefoon puhelin телефон telepon điện_thoại هاتف 전화
    電話 电话
email | courriel correo correo_electrónico e_post почта e_posta 이메일 メール 邮箱
website | webseite site_web sitio_web sito_web сайт 홈페이지 ホームページ 网站
company | firma unternehmen arbeitgeber entreprise société empresa azienda bedrijf företag компания
    şirket perusahaan 회사 会社 企業 公司
seller | verkäufer anbieter vendeur vendedor venditore verkoper sprzedawca продавец satıcı 판매자
    販売者 卖家
publisher | verlag éditeur editora editore uitgever wydawnictwo издательство yayınevi 출판사 出版社
source | quelle fuente fonte bron źródło источник kaynak 출처 出典 来源
salary | gehalt vergütung salaire rémunération salario sueldo stipendio salaris wynagrodzenie
    зарплата maaş gaji 급여 給与 年収 薪资
time | zeit uhrzeit heure hora ora orario tijd godzina время saat 시간 時間 时间
year | jahr baujahr année año anno jaar rok год yıl tahun 연도 年份 年式
duration | dauer laufzeit durée duración duração durata duur czas_trwania длительность süre 时长
deadline | frist date_limite plazo prazo scadenza срок 마감 締切 截止
status | statut estado stato статус durum 상태 状態 状态
type | typ tipo soort rodzaj тип tür 유형 種類 类型
genre | género genere gatunek жанр 장르 ジャンル
id | nummer numéro número numer código codice kod номер код 번호 番号 编号
count | anzahl nombre_de número_de aantal antal liczba počet число 件数 数
quantity | menge quantité cantidad quantidade quantità ilość количество adet 수량 数量
model | modell modèle modelo modello модель 모델 型番 型号
color | farbe couleur cor colore kleur färg kolor цвет renk 색상 カラー 颜色
size | größe taille talla tamaño tamanho taglia maat rozmiar размер beden 크기 サイズ 尺寸 尺码
weight | gewicht poids peso vikt waga вес ağırlık 무게 重量
height | höhe hauteur altura altezza hoogte wysokość высота рост 高さ 高度
condition | zustand état condición condizione состояние
language | sprache langue idioma lingua taal język язык 언어 言語 语言
views | aufrufe zugriffe vues visitas vistas visualizações visualizzazioni weergaven wyświetlenia
    просмотры 조회 조회수 閲覧数 浏览 阅读 vus affichages lectures visite letture bekeken odsłony
    visningar zobrazení görüntüleme перегляди dilihat lượt_xem 閲覧 查看 点击 人气
replies | antworten réponses respuestas respostas risposte antwoorden odpowiedzi ответы 返信 回复
    svar odpovědi cevaplar yanıt відповіді balasan 답글 回覆
threads | themen sujets temas tópicos discussioni argomenti onderwerpen tematy wątki trådar konular
    темы トピック 主题
posts | beiträge mensajes mensagens messaggi berichten posty сообщения 投稿数 帖子
votes | stimmen votos voti stemmen głosy голоса 추천 投票
user | benutzer utilisateur usuario utente gebruiker użytkownik пользователь 사용자 ユーザー 用户
director | regie regisseur réalisateur diretor regia regista reżyseria режиссер yönetmen 감독 監督
    导演
cast | darsteller besetzung acteurs reparto elenco attori obsada актеры в_ролях 출연 出演 主演
venue | veranstaltungsort salle recinto площадка 会場 场馆
pages | seiten seitenzahl páginas pagine stron страниц ページ数 页数
area | fläche wohnfläche superficie oppervlakte powierzchnia площадь 면적 面積 面积
rooms | zimmer pièces locali kamers pokoje комнаты 間取り
bedrooms | schlafzimmer chambres dormitorios habitaciones quartos camere slaapkamers спальни 卧室
bathrooms | badezimmer salles_de_bain baños banheiros bagni badkamers 卫生间
rent | miete kaltmiete loyer alquiler aluguel affitto huur czynsz аренда 家賃 租金
mileage | kilometerstand laufleistung kilométrage kilometraje chilometraggio przebieg пробег
    走行距離
fuel | kraftstoff carburant combustible combustível carburante brandstof paliwo топливо 燃料
transmission | getriebe boîte_de_vitesses cambio skrzynia_biegów коробка 变速箱
ingredients | zutaten ingredientes ingredienti ingrediënten składniki ингредиенты 재료 材料 食材
instructions | zubereitung anleitung preparación modo_de_preparo preparazione bereiding
    przygotowanie приготовление 作り方 做法
servings | portionen personnes raciones porciones porções porzioni porties porcje порции 人分
old | alter statt vorher ancien barré avant antes anterior antiguo antigo vecchio precedente oude
    gammel stara poprzednia původní старая eski 旧
sale | angebot aktion soldé oferta offerta aanbieding promocja акция indirimli セール 特价
current | aktuell jetzt neuer actuel nouveau atual attuale huidige aktualna новая 现价
shipping | versand versandkosten lieferung livraison envío frete spedizione verzending dostawa
    доставка kargo 배송비 送料 运费
publish | veröffentlicht erschienen publié publicado publicación publicação pubblicato pubblicazione
    gepubliceerd geplaatst opublikowano dodano опубликовано публикации
published | 등록일 작성일 投稿日 公開日 掲載日 发布时间 发布日期
update | aktualisiert geändert mis_à_jour mise_à_jour modifié actualizado atualizado aggiornato
    bijgewerkt обновлено 수정일 更新
last | letzter letzte dernier dernière último última laatste ostatni senaste последнее последний
    最終 最后
neighborhood | stadtteil quartier barrio bairro quartiere wijk dzielnica район
region | bundesland provincia provincie województwo область регион 지역 都道府県 地区
team | mannschaft verein équipe equipo squadra drużyna команда チーム 球队
score | punkte puntos pontos punti punten punkty pkt очки баллы 得点 积分
rank | platz rang classement puesto 순위 順位 排名
artist | künstler interpret artiste artista wykonawca исполнитель 가수 アーティスト 歌手
instructor | dozent kursleiter formateur enseignant profesor docente преподаватель 강사 講師 讲师
organizer | veranstalter organisateur organizador organizzatore organizator организатор 主催
material | werkstoff matière matériau materiale materiaal materiał материал 소재 素材 材质
floor | etage stockwerk planta andar piętro этаж 楼层
age | âge edad idade età leeftijd wiek возраст 나이 年齢 年龄
start | beginn début inicio inizio początek начало 시작 開始 开始
end | ende fin fim einde koniec окончание 종료 終了 结束
"""
